- name: bring in inner
  include_role: {name: inner}
- name: in outer
  debug: {msg: hello}
