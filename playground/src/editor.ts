import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension, type Range as Span, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Problem, Range } from "warpsat";
import { Offsets } from "./offsets";
import { colours, language } from "./syntax";

/** Decorations that stay until they are replaced or the text changes. */
class Layer {
  private readonly replace = StateEffect.define<Span<Decoration>[]>();
  readonly field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, change) => {
      const effect = change.effects.findLast((effect) => effect.is(this.replace));
      return effect ? Decoration.set(effect.value, true) : change.docChanged ? Decoration.none : old;
    },
    provide: (field) => EditorView.decorations.from(field),
  });

  set(view: EditorView, spans: Span<Decoration>[]): void {
    view.dispatch({ effects: this.replace.of(spans) });
  }
}

interface Options {
  label: string;
  /** Without it, the text is read-only. */
  onEdit?: (text: string) => void;
  /** The line under the pointer or the cursor. */
  onLine?: (line: number | undefined) => void;
}

export class Editor {
  readonly view: EditorView;
  private readonly extra = new Compartment();
  private readonly lit = new Layer();
  private readonly sites = new Layer();
  private offsets?: Offsets;
  private isLoading = false;

  constructor(parent: HTMLElement, { label, onEdit, onLine }: Options) {
    const hover = EditorView.domEventHandlers({
      mousemove: (event, view) => onLine?.(view.state.doc.lineAt(view.posAtCoords(event, false)).number),
      mouseleave: () => onLine?.(undefined),
    });
    const listen = EditorView.updateListener.of(({ docChanged, selectionSet, state }) => {
      if (docChanged) this.offsets = undefined;
      if (docChanged && !this.isLoading) onEdit?.(state.doc.toString());
      // A view cannot change while it is being updated.
      if (selectionSet && !docChanged) queueMicrotask(() => onLine?.(state.doc.lineAt(state.selection.main.head).number));
    });
    const editing = onEdit ? [history(), bracketMatching()] : EditorState.readOnly.of(true);
    const keys = keymap.of([...defaultKeymap, ...historyKeymap]);
    const name = EditorView.contentAttributes.of({ "aria-label": label });
    const layers = [this.lit.field, this.sites.field];
    const extensions = [lineNumbers(), editing, keys, language, colours, this.extra.of([]), name, hover, listen, layers];
    this.view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Replaces the text, with no call of `onEdit`. `extra` replaces the extensions that the last text had. */
  load(text: string, extra?: Extension): void {
    this.isLoading = true;
    if (text !== this.text) this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    if (extra) this.view.dispatch({ effects: this.extra.reconfigure(extra) });
    this.isLoading = false;
  }

  private place(range: Range): { from: number; to: number } {
    return (this.offsets ??= new Offsets(this.text)).of(range);
  }

  lineOf(range: Range): number {
    return this.view.state.doc.lineAt(this.place(range).from).number;
  }

  light(lines: number[]): void {
    const { doc } = this.view.state;
    const lit = Decoration.line({ class: "lit" });
    this.lit.set(this.view, [...new Set(lines)].filter((line) => line <= doc.lines).map((line) => lit.range(doc.line(line).from)));
  }

  /** Marks the first line of each site. The first one is the subject. */
  point(sites: Range[]): void {
    const marks = sites.flatMap((site, index) => {
      const { from, to } = this.place(site);
      const end = Math.min(to, this.view.state.doc.lineAt(from).to);
      return from < end ? [Decoration.mark({ class: index === 0 ? "site subject" : "site" }).range(from, end)] : [];
    });
    this.sites.set(this.view, marks);
    if (marks[0]) this.view.dispatch({ effects: EditorView.scrollIntoView(marks[0].from, { y: "nearest", yMargin: 40 }) });
  }

  underline(problem: Problem | undefined): void {
    const found = problem?.at ? [{ ...this.place(problem.at), severity: "error" as const, message: problem.message }] : [];
    this.view.dispatch(setDiagnostics(this.view.state, found));
  }
}
