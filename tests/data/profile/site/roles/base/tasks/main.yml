- name: in base
  debug: {msg: hello}
