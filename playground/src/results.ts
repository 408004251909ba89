// The right half of the page, and the reasons: all that follows from the state.

import { diff, unifiedMergeView } from "@codemirror/merge";
import type { Graphs, Optimized, Problem, Request } from "warpsat";
import { byId, make, show } from "./dom";
import { Editor } from "./editor";
import type { Engine, Outcome } from "./engine";
import { type Page, TABS } from "./state";
import { loadGraphviz } from "./views/canvas";
import { EGraphView } from "./views/egraph";
import { FlowView } from "./views/flow";
import { reasons } from "./views/reasons";
import { RulesView } from "./views/rules";
import { trials } from "./views/trial";

/** Text of the same length, in which registers that were only renumbered compare equal. */
function unnumbered(text: string): string {
  return text.replaceAll(/(?<=%w[a-z]+|\b[sv])\d+/g, (digits) => "0".repeat(digits.length));
}

export class Results {
  /** The result for the request as it is, if that has one. */
  optimized?: Optimized;
  private graphs?: Promise<Outcome<Graphs>>;
  private unoptimized?: Promise<Outcome<string>>;
  private isChecked = false;
  readonly output: Editor;
  readonly rules: RulesView;
  readonly launch: Editor;
  private readonly diff = new Editor(byId("diff"), { label: "Difference from the input" });
  private readonly trials = make("div", { id: "trials" });
  private readonly egraph: EGraphView;
  private readonly flow: FlowView;

  constructor(
    private readonly page: Page,
    private readonly engine: Engine,
    private readonly input: Editor,
    private readonly onResult: () => void,
  ) {
    this.output = new Editor(byId("output"), { label: "Output", onLine: (line) => this.hover("output", line) });
    this.rules = new RulesView(byId("rules"), page);
    this.egraph = new EGraphView(byId("egraph"), page);
    this.flow = new FlowView(byId("flow"), page);
    const frame = make("div", { className: "editor small", id: "launch" });
    this.launch = new Editor(frame, { label: "Launch file", onEdit: (launch) => page.request({ launch }) });
    const advice = "The first launch to try. Without one, launches are derived from the kernel's parameters.";
    byId("check").append(this.trials, make("h2", {}, "Launch file"), make("p", {}, advice), frame);
    void engine.call("rules").then((outcome) => this.use(outcome, (rules) => this.rules.fill(rules)));
  }

  private get request(): Request {
    return this.page.state.request;
  }

  /** Lights up a line and its counterparts on the other side. */
  hover(side: "input" | "output", line: number | undefined): void {
    const pairs = (this.optimized?.lines ?? []).map(({ number, from }) => ({ output: number, input: this.input.lineOf(from) }));
    const source = side === "input" ? line : pairs.find((pair) => pair.output === line)?.input;
    const related = pairs.filter((pair) => pair.input === source);
    this.input.light(related.map((pair) => pair.input));
    this.output.light(related.map((pair) => pair.output));
  }

  async refresh(): Promise<void> {
    this.engine.cancel();
    [this.optimized, this.unoptimized, this.graphs, this.isChecked] = [undefined, undefined, undefined, false];
    document.body.dataset.status = "working";
    const outcome = await this.engine.call("optimize", this.request);
    this.report(undefined);
    this.optimized = "result" in outcome ? outcome.result : undefined;
    this.use(outcome, (optimized) => {
      this.output.load(optimized.output);
      byId("reasons").replaceChildren(...reasons(this.page, optimized));
      void loadGraphviz();
    });
    this.rules.update(this.optimized);
    this.warn();
    this.onResult();
    document.body.dataset.status = this.optimized ? "done" : "failed";
    await this.fillTab();
  }

  /** Works out what the open tab shows, if that is not done yet. */
  async fillTab(): Promise<void> {
    const { tab } = this.page.state;
    for (const name of Object.keys(TABS)) byId(name).hidden = name !== tab;
    if (!this.optimized) return;
    if (tab === "diff") {
      const { output } = this.optimized;
      const outcome = await (this.unoptimized ??= this.engine.call("unoptimized", this.request));
      // Some inputs can be written only once they are optimized.
      const original = "result" in outcome ? outcome.result : "";
      // The comparison has to be made anew, since it keeps the text that it started with.
      this.diff.load(output, []);
      const diffConfig = { override: (a: string, b: string) => diff(unnumbered(a), unnumbered(b), { scanLimit: 2000 }) };
      this.diff.load(output, unifiedMergeView({ original, diffConfig, mergeControls: false, highlightChanges: false }));
    } else if (tab === "egraph" || tab === "flow") {
      const outcome = await (this.graphs ??= this.engine.call("graphs", this.request, this.page.state.function));
      this.use(outcome, (graphs) => void this[tab].draw(graphs));
    } else if (tab === "check" && !this.isChecked) {
      this.isChecked = true;
      this.trials.replaceChildren(make("p", {}, "Running…"));
      const outcome = await this.engine.call("check", this.request);
      this.trials.replaceChildren(...("result" in outcome ? trials(this.page, outcome.result) : []));
      if ("problem" in outcome) this.report(outcome.problem);
    }
  }

  use<Result>(outcome: Outcome<Result>, act: (result: Result) => void): void {
    if ("result" in outcome) act(outcome.result);
    else this.report(outcome.problem);
  }

  private report(problem: Problem | undefined): void {
    const editors = { text: this.input, rules: this.rules.editor, launch: this.launch };
    for (const [part, editor] of Object.entries(editors)) editor.underline(problem?.part === part ? problem : undefined);
    if (!problem) {
      show(byId("problem"));
      return;
    }
    const part = { text: "", rules: "Your rules, ", launch: "The launch file, " }[problem.part];
    const place = problem.at ? `${part}${part ? "line" : "Line"} ${editors[problem.part].lineOf(problem.at)}: ` : "";
    show(byId("problem"), make("strong", {}, place + problem.message), make("br"), problem.help);
  }

  private warn(): void {
    const { force, rules } = this.page.state.request;
    const undo = make("button", { onclick: () => this.page.request({ force: undefined }) }, "Undo");
    const warning = byId("warning");
    warning.className = this.optimized?.isForced ? "wrong" : "";
    if (this.optimized?.isForced) show(warning, `WRONG: this output has a blocked rewrite forced into it (${force?.rule ?? ""}).`, undo);
    else if (force && this.optimized) show(warning, `Forcing ${force.rule} changes nothing here: more than that stands in its way.`, undo);
    else if (rules.trim()) show(warning, "This output may rest on your rules, which are not proved.");
    else show(warning);
  }
}
