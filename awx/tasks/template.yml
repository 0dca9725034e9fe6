---
- name: Add or update the template {{ awx_template.name }}
  vars:
    template_name: "{{ awx_prefix }} {{ awx_template.name }}"
  block:
    - name: Read what the site has added
      ansible.builtin.set_fact:
        _awx_had:
          variables: "{{ _awx_existing[template_name].extra_vars | default('') | from_yaml or {} }}"
          questions: "{{ lookup(api, path ~ 'survey_spec').spec | default([]) if template_name in _awx_existing else [] }}"
          credentials: "{{ query(api, path ~ 'credentials') if template_name in _awx_existing else [] }}"
          notifications: "{{ query(api, path ~ 'notification_templates_error') if template_name in _awx_existing else [] }}"
      vars:
        api: awx.awx.controller_api
        path: "job_templates/{{ _awx_existing[template_name].id }}/"

    - name: Write the template
      awx.awx.job_template:
        name: "{{ template_name }}"
        description: "{{ awx_template.description }}"
        organization: "{{ awx_organization }}"
        project: "{{ awx_prefix }}"
        playbook: "{{ awx_template.playbook }}"
        inventory: "{{ _awx_found.inventories[awx_inventory].id }}"
        credentials: "{{ (credentials + added_credentials) | map(attribute='id') | map('string') | list }}"
        notification_templates_error: "{{ (notifications + added_notifications) | map(attribute='id') | map('string') | unique | list }}"
        extra_vars: "{{ dict(added_variables | combine(variables, {'applied': record}) | dictsort) }}"
        # Or whoever may launch it could set any variable, and so replace the charges or drain nodes.
        ask_variables_on_launch: false
        forks: 25
        timeout: "{{ awx_timeout_seconds }}"
        job_slice_count: "{{ awx_template.job_slice_count | default(1) }}"
        survey_enabled: "{{ (questions + added_questions) is truthy }}"
        survey_spec: "{{ survey if survey.spec else omit }}"
      vars:
        role: "{{ awx_template.playbook | basename | splitext | first }}"
        addresses:
          - ["{{ role }}_deliver_to", "{{ awx_place }}/reports/{{ awx_template.folder }}"]
          - ["{{ role }}_report_url", "{{ awx_report_url and awx_report_url.rstrip('/') ~ '/' ~ awx_template.folder }}"]
        delivery: "{{ dict(addresses) if awx_template.folder is defined else {} }}"
        variables: "{{ [awx_common_variables, awx_variables, delivery, awx_template.extra_vars] | map('dict2items') | flatten(levels=1)
          | rejectattr('value', 'in', ['', none]) | items2dict }}"
        # What the last run wrote goes, so that a setting can be taken back. Everything else is the site's.
        record:
          variables: "{{ variables | sort }}"
          questions: "{{ questions | map(attribute='variable') | list }}"
          credentials: "{{ awx_credentials }}"
          notifications: "{{ awx_notifications }}"
        last: "{{ _awx_had.variables.applied | default(awx_written_by_1x) }}"
        added_variables: "{{ _awx_had.variables | dict2items | rejectattr('key', 'in', last.variables) | items2dict }}"
        # A template takes one credential of each type.
        credentials: "{{ awx_credentials | map('extract', _awx_found.credentials | default({})) | list }}"
        added_credentials: "{{ _awx_had.credentials | rejectattr('name', 'in', last.credentials)
          | rejectattr('credential_type', 'in', credentials | map(attribute='credential_type') | list) | list }}"
        # The steps of a workflow are covered by its own.
        notifications: "{{ awx_notifications | map('extract', _awx_found.notification_templates | default({})) | list
          if awx_template.name in awx_job_templates | map(attribute='name') else [] }}"
        added_notifications: "{{ _awx_had.notifications | rejectattr('name', 'in', last.notifications) | list }}"
        questions: "{{ awx_template.survey | default([]) | map('combine', {'required': false}) | list }}"
        added_questions: "{{ _awx_had.questions | rejectattr('variable', 'in', record.questions + last.questions) | list }}"
        survey:
          name: "{{ template_name }}"
          description: "{{ awx_template.description }}"
          spec: "{{ questions + added_questions }}"
