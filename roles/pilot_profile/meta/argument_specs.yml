---
argument_specs:
  main:
    short_description: Show where a pilot job's core-hours went
    description:
      - Runs M(hpc.insight.pilot_profile) once, and leaves its result in C(pilot_profile_result).
      - Publishes the headline figures with C(set_stats), under C(pilot_profile).
    author: hpc.insight contributors
    options:
      pilot_profile_host:
        description: The inventory host to fetch O(pilot_profile_src) and O(pilot_profile_sandbox) from.
        type: str
      pilot_profile_remote_src:
        description: Whether O(pilot_profile_src) is on the host. The default is whether O(pilot_profile_host) is set.
        type: bool
      pilot_profile_dest:
        description: The folder on the controller for the page, the JSON file and the trace. Empty for none.
        type: str
        default: hpc-insight-output/pilot_profile
      pilot_profile_mode:
        description:
          - The permissions of the files that the role writes, fetches and delivers, which are private by default.
          - See O(hpc.insight.pilot_profile#module:mode).
        type: raw
        default: ""
      pilot_profile_deliver_to:
        description: Where to copy the report, as V(s3://bucket/prefix) or V(host:/folder).
        type: str
        default: ""
      pilot_profile_report_url:
        description: The address at which people open O(pilot_profile_deliver_to), such as that of a web server.
        type: str
        default: ""
      # The rest follows from the action's options. tools/write_role_specs.py writes it.
      pilot_profile_src:
        description: See O(hpc.insight.pilot_profile#module:src).
        type: str
      pilot_profile_sandbox:
        description: See O(hpc.insight.pilot_profile#module:sandbox).
        type: str
      pilot_profile_database_url:
        description: See O(hpc.insight.pilot_profile#module:database_url).
        type: str
      pilot_profile_database_name:
        description: See O(hpc.insight.pilot_profile#module:database_name).
        type: str
      pilot_profile_session_id:
        description: See O(hpc.insight.pilot_profile#module:session_id).
        type: str
      pilot_profile_timeout:
        description: See O(hpc.insight.pilot_profile#module:timeout).
        type: raw
      pilot_profile_pilot_cores:
        description: See O(hpc.insight.pilot_profile#module:pilot_cores).
        type: raw
      pilot_profile_task_cores:
        description: See O(hpc.insight.pilot_profile#module:task_cores).
        type: raw
      pilot_profile_encoding:
        description: See O(hpc.insight.pilot_profile#module:encoding).
        type: str
