---
# The plays lie in a folder of their own, so that its callback_plugins reach no other playbook.
- name: Run the demo
  ansible.builtin.import_playbook: sample/demo.yml
