; For tree-sitter-yaml. Captures are TextMate scopes. Of two that match a node, the later wins.

(comment) @comment
[(string_scalar) (double_quote_scalar) (single_quote_scalar) (block_scalar)] @string
[(integer_scalar) (float_scalar)] @constant.numeric
[(boolean_scalar) (null_scalar)] @constant.language
[(anchor) (alias) (tag)] @variable.parameter
["---" "..."] @comment
(block_mapping_pair key: (flow_node (plain_scalar (_) @entity.name.tag)))
(flow_pair key: (flow_node (plain_scalar (_) @entity.name.tag)))
