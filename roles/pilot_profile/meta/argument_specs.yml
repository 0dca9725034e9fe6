---
argument_specs:
  main:
    short_description: Show where a pilot job's core-hours went
    description:
      - Runs M(hpc.insight.pilot_profile) once, and leaves its result in C(pilot_profile_result).
      - Publishes the headline figures with C(set_stats), under C(pilot_profile).
    author: hpc.insight contributors
    options:
      pilot_profile_src:
        description: A session's folder or JSON dump. Give this or O(pilot_profile_database_url).
        type: str
      pilot_profile_host:
        description: The inventory host to fetch O(pilot_profile_src) and O(pilot_profile_sandbox) from.
        type: str
      pilot_profile_remote_src:
        description: Whether O(pilot_profile_src) is on the host. The default is whether O(pilot_profile_host) is set.
        type: bool
      pilot_profile_sandbox:
        description: The session's sandbox on the host, for a session that was killed or is still going.
        type: str
      pilot_profile_database_url:
        description: The MongoDB to read, as C(mongodb://USER:PASSWORD@HOST:PORT/).
        type: str
      pilot_profile_database_name:
        description: The database. If the default one lacks the session, the one named in the URL is tried.
        type: str
        default: sagapilot
      pilot_profile_session_id:
        description: The session to read from the database, or from a folder that holds several.
        type: str
      pilot_profile_timeout:
        description: The seconds to wait for the database to accept a connection.
        type: float
        default: 10
      pilot_profile_pilot_cores:
        description: The cores of each pilot for which the source does not record what it was given.
        type: int
      pilot_profile_task_cores:
        description: The cores of each task for which the source does not record them.
        type: int
      pilot_profile_encoding:
        description: The encoding of the session's files, if it is not UTF-8, UTF-16 or Windows-1252.
        type: str
      pilot_profile_dest:
        description: The folder on the controller for the page, the JSON file and the trace. Empty for none.
        type: str
        default: hpc-insight-output/pilot_profile
      pilot_profile_deliver_to:
        description: Where to copy the report, as V(s3://bucket/prefix) or V(host:/folder).
        type: str
        default: ""
