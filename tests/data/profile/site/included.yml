- name: included
  debug: {msg: hello}
