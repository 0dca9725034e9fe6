---
# Two organizations may each have an inventory or a credential of one name, so all that follows goes by ids.
- name: Find the organization
  ansible.builtin.set_fact:
    _awx_organization: "{{ lookup('awx.awx.controller_api', 'organizations', query_params={'name': awx_organization}, expect_one=true) }}"
    _awx_found: {}

- name: Find the inventory, the credentials and the notifications, and prefer the organization's own
  ansible.builtin.set_fact:
    _awx_found: "{{ _awx_found | combine({item[0].kind: {item[1]: choice[0]}}, recursive=true) if choice | length == 1 else undef(hint=cure) }}"
  vars:
    named: "{{ query('awx.awx.controller_api', item[0].kind, query_params={'name': item[1]}) }}"
    choice: "{{ named | selectattr('organization', 'eq', _awx_organization.id) | list or named }}"
    cure: "AWX has {{ choice | length }} {{ item[0].kind }} named {{ item[1] }}. Check the name, and that this user may see it."
    wanted:
      - {kind: inventories, names: ["{{ awx_inventory }}"]}
      - {kind: credentials, names: "{{ (awx_credentials + [awx_scm_credential, awx_registry_credential]) | select | list }}"}
      - {kind: notification_templates, names: "{{ awx_notifications }}"}
  loop: "{{ wanted | subelements('names') }}"
  loop_control:
    label: "{{ item[1] }}"

- name: Read the job templates that exist
  ansible.builtin.set_fact:
    _awx_existing: "{{ dict(listed | map(attribute='name') | zip(listed)) }}"
  vars:
    filters: {organization: "{{ _awx_organization.id }}", name__startswith: "{{ awx_prefix }} ", page_size: 200}
    listed: "{{ query('awx.awx.controller_api', 'job_templates', query_params=filters, return_all=true) }}"

- name: Refuse to rewrite the templates of another cluster
  ansible.builtin.assert:
    that:
      - step.inventory == _awx_found.inventories[awx_inventory].id
      - (step.extra_vars | from_yaml).job_cost_keep_at == awx_place ~ '/jobs'
    fail_msg: >-
      The templates named {{ awx_prefix }} are for another inventory or awx_place. For a second cluster, set another
      awx_prefix. To move these, set awx_move=true.
    quiet: true
  vars:
    step: "{{ _awx_existing[awx_prefix ~ ' nightly job cost'] }}"
  when: awx_prefix ~ ' nightly job cost' in _awx_existing and not awx_move | bool

- name: Refuse to share the store, the census and the ledger of another cluster
  ansible.builtin.assert:
    that: awx_place ~ '/jobs' not in stores
    fail_msg: Other templates already keep a cluster at {{ awx_place }}. Give this one an awx_place of its own.
    quiet: true
  vars:
    filters: {name__endswith: " nightly job cost", page_size: 200}
    own: "{{ _awx_existing[awx_prefix ~ ' nightly job cost'].id | default(0) }}"
    stores: "{{ query('awx.awx.controller_api', 'job_templates', query_params=filters) | rejectattr('id', 'eq', own | int)
      | map(attribute='extra_vars') | map('from_yaml') | map(attribute='job_cost_keep_at', default='') | list }}"
