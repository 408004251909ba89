import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { kernel, ROOT, Visitor } from "./visitor";

const LLVM = `target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @from_llvm(ptr %out) {
  store i32 4321, ptr %out
  ret void
}
`;

test("output follows the keys", async () => {
  const visitor = await Visitor.arrive();
  await visitor.write(kernel("(store %out 86)").slice(0, -3));
  await visitor.sees("#problem").toContain("Line");
  await visitor.page.keyboard.type("42))");
  await visitor.sees("#output").toContain("8642");
  expect(await visitor.find("#problem").isHidden()).toBe(true);
});

test("an error is underlined in place, also after wide characters", async () => {
  const visitor = await Visitor.arrive();
  await visitor.write(kernel("; größe 🙂\n  (store %out %missing)"));
  await visitor.sees(".cm-lintRange-error").toBe("%missing");
  await visitor.sees("#problem").toContain("Line 5");
});

test("a dropped file opens, with a byte order mark and CRLF too", async () => {
  const visitor = await Visitor.arrive();
  await visitor.drop("kernel.ll", `\uFEFF${LLVM.replaceAll("\n", "\r\n")}`);
  await visitor.sees("#output").toContain("4321");
  const dropped = await visitor.download();
  await visitor.write(LLVM);
  expect(await visitor.download()).toEqual(dropped);
});

test("PTX is read, and its semicolons start no comments", async () => {
  const visitor = await Visitor.arrive();
  const body = ".reg .b64 a; .reg .b32 x, y; ld.param.u64 a, [p]; ld.u32 x, [a]; st.u32 [a+4], x; ld.u32 y, [a]; st.u32 [a+64], y;";
  await visitor.write(`// two loads\n.version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p)\n{\n${body}\n}\n`);
  await visitor.sees("#output").toContain("+64], %wr0;");
  await visitor.sees("#input .token-comment").toBe("// two loads");
});

test("bitcode gets a message, and the text stays", async () => {
  const visitor = await Visitor.arrive();
  await visitor.drop("kernel.bc", new Uint8Array([0x42, 0x43, 0xc0, 0xde, 0, 0]));
  await visitor.sees("#notice").toContain("llvm-dis");
  await visitor.sees("#input").toContain("@matvec");
});

test("a picked file opens", async () => {
  const visitor = await Visitor.arrive();
  const buffer = readFileSync(`${ROOT}/playground/examples/redux.sexp`);
  await visitor.find("#file").setInputFiles({ name: "mine.sexp", mimeType: "text/plain", buffer });
  await visitor.sees("#output").toContain("redux.sync");
});

test("the text survives a reload", async () => {
  const visitor = await Visitor.arrive();
  await visitor.write(LLVM);
  await visitor.page.reload();
  await visitor.sees("#output").toContain("from_llvm");
});

test("a runaway job blocks no typing, and is cancelled by it", async () => {
  const visitor = await Visitor.arrive();
  await visitor.page.workers()[0]?.evaluate("onmessage = () => { for (;;); }; 0");
  await visitor.paste(kernel("(store %out 1111)"));
  await visitor.paste(kernel("(store %out 2222)"));
  await visitor.sees("#output").toContain("2222");
});

test("a job that never ends is stopped, with a message", async () => {
  const visitor = await Visitor.arrive();
  await visitor.page.clock.install();
  await visitor.page.workers()[0]?.evaluate("onmessage = () => { for (;;); }; 0");
  await visitor.paste(kernel("(store %out 1111)"));
  await visitor.page.clock.fastForward(20_000);
  await visitor.sees("#problem").toContain("was stopped");
});

test("a crash gets a message and a new worker, even with no network", async () => {
  const visitor = await Visitor.arrive();
  await visitor.page.waitForLoadState("networkidle");
  await visitor.page.context().setOffline(true);
  await visitor.page.workers()[0]?.evaluate("onmessage = () => { throw new WebAssembly.RuntimeError('planted'); }; 0");
  await visitor.write(kernel("(store %out 1111)"));
  await visitor.sees("#problem").toContain("crashed");
  await visitor.sees("#input").toContain("1111");
  await visitor.write(kernel("(store %out 2222)"));
  await visitor.sees("#output").toContain("2222");
  await visitor.tab("E-graph");
  await visitor.sees("#egraph svg").toContain("2222");
});
