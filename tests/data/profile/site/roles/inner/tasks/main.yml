- name: in inner
  raw: sleep 0.3
