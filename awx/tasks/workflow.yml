---
- name: Add the workflow
  awx.awx.workflow_job_template:
    name: "{{ awx_workflow.name }}"
    description: "{{ awx_workflow.description }}"
    organization: "{{ awx_organization }}"
    ask_variables_on_launch: false
    notification_templates_error: "{{ (notifications + had | rejectattr('name', 'in', last.notifications) | list) |
      map(attribute='id') | map('string') | unique | list }}"
  vars:
    api: awx.awx.controller_api
    filters: {name: "{{ awx_workflow.name }}", organization: "{{ _awx_organization.id }}"}
    existing: "{{ query(api, 'workflow_job_templates', query_params=filters) }}"
    had: "{{ query(api, 'workflow_job_templates/%d/notification_templates_error' % existing[0].id) if existing else [] }}"
    step: "{{ _awx_existing[awx_prefix ~ ' monthly charges'] | default({}) }}" # Each template has the same record.
    last: "{{ (step.extra_vars | default('{}') | from_yaml).applied | default(awx_written_by_1x) }}"
    notifications: "{{ awx_notifications | map('extract', _awx_found.notification_templates | default({})) | list }}"

- name: Add its steps, each before those that lead to it
  awx.awx.workflow_job_template_node:
    identifier: "{{ awx_prefix }} {{ item.name }}"
    workflow_job_template: "{{ awx_workflow.name }}"
    organization: "{{ awx_organization }}"
    unified_job_template: "{{ awx_prefix }} {{ item.name }}"
    lookup_organization: "{{ awx_organization }}"
    always_nodes: "{{ [awx_prefix] | product(item.always | default([])) | map('join', ' ') | list }}"
    success_nodes: "{{ [awx_prefix] | product(item.on_success | default([])) | map('join', ' ') | list }}"
  loop: "{{ awx_workflow.steps | reverse | list }}"
  loop_control:
    label: "{{ item.name }}"

- name: Schedule it
  awx.awx.schedule:
    name: "{{ awx_workflow.name }}"
    organization: "{{ awx_organization }}"
    unified_job_template: "{{ awx_workflow.name }}"
    rrule: "{{ awx_workflow.rule }}"
