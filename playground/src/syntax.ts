// One highlighter for all five languages, which have much the same kinds of word.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

const EFFECT =
  /^(?:load|store|atomic\w*|cmpxchg|fence|barrier|ld|st|atom|red|redux|bar|membar|shfl|vote|activemask|(?:global|ds|flat|scratch|buffer)_\w+|s_load\w*|s_barrier)(?:\.|$)/;
const TYPE = /^(?:[ifbsu]\d+|ptr|float|double|half|void|label)$/;
const KEYWORD =
  /^(?:warpsat|target|kernel|function|shared|let|var|set|when|if|then|else|for|while|block|jump|branch|return|define|declare|br|ret|bra|phi|call|rule|step|chain|s_c?branch\w*|s_endpgm)$/;
const TOKENS: [RegExp, string][] = [
  [/^"(?:[^"\\]|\\.)*"?/, "string"],
  [/^(?:[@^]|\$_?|\.L)[\w.$]+/, "labelName"],
  [/^(?:[%?][\w.$-]+|[sv](?:\d+\b|\[[\d:]+\]))/, "variableName"],
  [/^-?\d[\w.]*/, "number"],
  [/^[:.!#][\w.-]+/, "meta"],
];

export const language = StreamLanguage.define({
  startState: () => ({ isPtx: false }),
  token(stream, state) {
    // In PTX a semicolon ends an instruction. Everywhere else it starts a comment.
    state.isPtx ||= Boolean(stream.match(/^\.version \d/, false));
    if (stream.match(state.isPtx ? /^\/\/.*/ : /^(?:;|\/\/).*/)) return "comment";
    const known = TOKENS.find(([pattern]) => stream.match(pattern));
    if (known) return known[1];
    if (!stream.match(/^[A-Za-z_][\w.:-]*/)) stream.next();
    const word = stream.current();
    return EFFECT.test(word) ? "atom" : TYPE.test(word) ? "typeName" : KEYWORD.test(word) ? "keyword" : null;
  },
});

export const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.comment, class: "token-comment" },
    { tag: tags.keyword, class: "token-keyword" },
    { tag: tags.atom, class: "token-effect" },
    { tag: [tags.typeName, tags.meta], class: "token-type" },
    { tag: [tags.number, tags.string], class: "token-literal" },
    { tag: tags.labelName, class: "token-label" },
  ]),
);
