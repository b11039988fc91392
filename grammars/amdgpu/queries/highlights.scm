; Captures are TextMate scopes, which themes colour. Of two that match a node, the later wins.

[(comment) (hash_comment)] @comment
(number) @constant.numeric
(string) @string
(operator) @keyword.operator
[(register) (register_range)] @variable.language.register
(modifier) @entity.other.attribute-name
(macro_argument) @variable.parameter
(directive_name) @keyword.control.directive
(label [(symbol) (number)] @entity.name.function.label)
(assignment name: (symbol) @entity.name.constant)

(instruction mnemonic: (symbol) @support.function.instruction)
((instruction mnemonic: (symbol) @support.function.instruction.matrix)
 (#match? @support.function.instruction.matrix "(?i)^v_(mfma|smfmac|wmma|swmmac)"))
((instruction mnemonic: (symbol) @support.function.instruction.memory)
 (#match? @support.function.instruction.memory "(?i)^(buffer|tbuffer|global|flat|scratch|ds|image|s_load|s_store|s_buffer)_"))
((instruction mnemonic: (symbol) @keyword.other.wait)
 (#match? @keyword.other.wait "(?i)^s_(wait|barrier|nop|delay_alu|sleep)"))
((instruction mnemonic: (symbol) @keyword.control.flow)
 (#match? @keyword.control.flow "(?i)^s_(branch|cbranch|setpc|swappc|call|endpgm)"))

; The grammar takes a name that starts with `.L` for a local label's, but `.LONG` at the start of a statement is none.
((instruction mnemonic: (symbol) @keyword.control.directive)
 (#match? @keyword.control.directive "^[.]"))
