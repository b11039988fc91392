// AMDGPU assembly, for highlighting. Every line stands alone, so any window of a file parses like the whole,
// and any text parses: what is no token of the language is `other`.
//
// After a change, run `tree-sitter generate` (0.26) in this folder and commit src/.

const SPECIAL_REGISTERS = [
  "vcc", "vcc_lo", "vcc_hi", "vccz", "exec", "exec_lo", "exec_hi", "execz", "scc", "m0", "null", "off",
  "flat_scratch", "flat_scratch_lo", "flat_scratch_hi", "xnack_mask", "lds_direct",
];

export default grammar({
  name: "amdgpu",

  extras: ($) => [/[ \t\r\f\v]/, $.comment],

  word: ($) => $.symbol,

  rules: {
    source: ($) => seq(repeat(seq(optional($._line), "\n")), optional($._line)),

    _line: ($) => choice(seq(repeat1($.label), optional($._statement)), $._statement, $.hash_comment),

    _statement: ($) => choice($.assignment, $.directive, $.instruction, $._stray),

    label: ($) => seq(choice($.symbol, $.number), ":"),

    assignment: ($) => seq(field("name", $.symbol), "=", repeat($._token)),

    directive: ($) => seq(field("name", $.directive_name), repeat($._token)),

    // A macro call looks the same.
    instruction: ($) => seq(field("mnemonic", choice($.symbol, $.macro_argument)), optional(seq($._operand, repeat($._token)))),

    _stray: ($) => seq(choice($.string, $.operator, $.punctuation, $.other), repeat($._token)),

    _token: ($) => choice($._operand, ":", "="),

    _operand: ($) =>
      choice(
        $.register, $.register_range, $.modifier, $.symbol, $.directive_name, $.macro_argument, $.number,
        $.string, $.operator, $.punctuation, $.other,
      ),

    register: () => choice(/(v|s|a|acc|ttmp)\d+(\.[lh])?/, ...SPECIAL_REGISTERS),

    // Only the opening, since the index is an expression like any other.
    register_range: () => /(v|s|a|acc|ttmp)\[/,

    modifier: () =>
      choice(
        /(offset[01]?|op_sel(_hi)?|neg_(lo|hi)|cbsz|abid|blgp|dmask|format|th|scope|mul|div):/,
        /(quad_perm|row_[a-z]+|bank_mask|bound_ctrl|wave_[a-z]+|dst_(sel|unused)|src[01]_sel):/,
        "offen", "idxen", "glc", "slc", "dlc", "sc0", "sc1", "nt", "lds", "gds", "clamp", "tfe",
        "vmcnt", "lgkmcnt", "expcnt", "instid0", "instid1", "instskip", "hwreg", "sendmsg",
      ),

    // Assembler-local labels start with `.L`; other dotted names are directives.
    symbol: () => /([A-Za-z_$]|\.L)[A-Za-z0-9_.$]*/,

    directive_name: () => /\.([A-KM-Za-z_][A-Za-z0-9_.]*)?/,

    macro_argument: () => /\\([A-Za-z_][A-Za-z0-9_]*|@|\(\))/,

    number: () => /\d[0-9A-Za-z_]*(\.\d*([eE][-+]?\d+)?)?/,

    string: () => /"([^"\\\n]|\\.)*"?/,

    operator: () => /[-+*\/%&|^~!<>]/,

    punctuation: () => /[,()\[\]{}@]/,

    hash_comment: () => /#[^\n]*/,

    // A block comment that the window cuts off runs to its end.
    comment: () => token(choice(/(\/\/|;)[^\n]*/, /\/\*([^*]|\*+[^*\/])*(\*+\/?)?/)),

    other: () => token(prec(-1, /[^ \t\r\n\f\v]/)),
  },
});
