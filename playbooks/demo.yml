---
# The plays lie in a folder of their own, so that its callback_plugins reach no other playbook. AWX would
# list their file too if its name ended in .yml.
- name: Run the demo
  ansible.builtin.import_playbook: sample/demo.playbook
