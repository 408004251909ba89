import { check, decode, graphs, initSync, optimize, rules, unoptimized } from "warpsat";

const calls = { optimize, unoptimized, graphs, check, rules, decode };
export type Calls = typeof calls;
export type Question = WebAssembly.Module | { name: keyof Calls; args: unknown[] };
export type Answer = { result: unknown } | { problem: unknown };

onmessage = ({ data }: MessageEvent<Question>) => {
  if (data instanceof WebAssembly.Module) {
    initSync({ module: data });
    return;
  }
  try {
    postMessage({ result: (calls[data.name] as (...args: unknown[]) => unknown)(...data.args) } satisfies Answer);
  } catch (problem) {
    // After a trap, the module's memory cannot be trusted. The page then starts another worker.
    if (problem instanceof Error) throw problem;
    postMessage({ problem } satisfies Answer);
  }
};
