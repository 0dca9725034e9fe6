---
- name: Copy the folder
  vars:
    _delivery_host: "{{ 'localhost' if delivery_place is match('s3://') else delivery_place.partition(':')[0] }}"
  block:
    - name: Check the place
      ansible.builtin.assert:
        that: delivery_place is match('.+:.') and _delivery_host in hostvars
        fail_msg: "{{ delivery_place }} is not a place. Give s3://bucket/prefix, or host:/folder for a host of the inventory."
        quiet: true

    - name: Copy the files that differ
      hpc.insight.sync_folder:
        folder: "{{ delivery_folder }}"
        place: "{{ delivery_place if delivery_place is match('s3://') else delivery_place.partition(':')[2] }}"
        direction: "{{ delivery_direction }}"
        include: "{{ delivery_include }}"
        prune: "{{ delivery_prune }}"
        required: "{{ delivery_required }}"
        profile: "{{ delivery_profile }}"
        region: "{{ delivery_region }}"
        endpoint_url: "{{ delivery_endpoint_url }}"
      delegate_to: "{{ _delivery_host }}"
      vars:
        ansible_become: false # Only a variable outranks the inventory's.
      register: delivery_result
