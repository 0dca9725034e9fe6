---
DOCUMENTATION:
  name: expand_hosts
  short_description: Expand a list such as node[001-128] into host names
  version_added: 1.0.0
  author: hpc.insight contributors
  description:
    - Reads ranges, steps as in C(node[1-9/2]), and several brackets in a name. Commas or white space separate names.
    - Wildcards and set operators are refused, and so is a list of more than 1,000,000 hosts.
  options:
    _input:
      description: A host list, or a list of them.
      type: raw
      required: true
  seealso:
    - plugin: hpc.insight.fold_hosts
      plugin_type: filter

EXAMPLES: |
  expanded: "{{ 'node[01-03],login1' | hpc.insight.expand_hosts }}"
  # [node01, node02, node03, login1]

RETURN:
  _value:
    description: The host names in the order written, each once.
    type: list
    elements: str
