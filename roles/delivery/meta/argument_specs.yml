---
argument_specs:
  main:
    short_description: Copy a folder to or from S3 or a host
    description:
      - Copies a folder on the controller to or from a host or S3, which is AWS's storage service.
      - The other roles deliver their reports and keep their history through this one, so O(delivery_index_at),
        O(delivery_keep_days), O(delivery_profile), O(delivery_region) and O(delivery_endpoint_url) apply to all of them.
      - The result of M(hpc.insight.sync_folder) is in C(delivery_result).
    author: hpc.insight contributors
    options:
      delivery_folder:
        description: The folder on the controller.
        type: path
        required: true
      delivery_place:
        description:
          - The other side of the copy, as V(s3://bucket/prefix) or V(host:/folder).
          - On a host, files are read and written as the user who logs in, never with C(become).
          - A host that is not in the inventory is reached by its name, with the variables of the group C(all).
        type: str
        required: true
      delivery_direction:
        description: V(send) copies from O(delivery_folder) to O(delivery_place), and V(fetch) the other way.
        type: str
        choices: [send, fetch]
        default: send
      delivery_include:
        description: Patterns for the files to copy. See O(hpc.insight.sync_folder#module:include).
        type: list
        elements: str
        default: ["*"]
      delivery_prune:
        description: Whether to remove files that the source does not have. See O(hpc.insight.sync_folder#module:prune).
        type: bool
        default: false
      delivery_required:
        description: Whether to fail if the source has no file that matches O(delivery_include).
        type: bool
        default: false
      delivery_report:
        description: The other roles set this when they send a report. It holds options of M(hpc.insight.deliver_report).
        type: dict
        default: {}
      delivery_index_at:
        description:
          - The destination of the reports, or a folder above it. Each report then gets a new folder, named after the
            time, and C(index.html) in this folder lists them all.
        type: str
        default: ""
      delivery_keep_days:
        description: With O(delivery_index_at), remove this destination's reports after so many days. By default all stay.
        type: raw
        default: ""
      delivery_mode:
        description: The permissions of the copies, which are private by default. See O(hpc.insight.sync_folder#module:mode).
        type: raw
        default: ""
      delivery_host_vars:
        description:
          - How to reach the host of O(delivery_place) if the inventory lacks it. The host is then added to the inventory.
          - AWX can split a job into slices, each of which gets only some of the hosts. Those slices need this.
          - The keys are C(ansible_host), C(ansible_port), C(ansible_user), C(ansible_connection),
            C(ansible_python_interpreter) and C(ansible_ssh_common_args). The nightly workflow for AWX sets it.
        type: dict
        default: {}
      delivery_profile:
        description: The name of a set of credentials in the controller's AWS settings, for S3.
        type: str
        default: ""
      delivery_region:
        description: The AWS region of the S3 bucket.
        type: str
        default: ""
      delivery_endpoint_url:
        description: The URL of an S3 service other than AWS's.
        type: str
        default: ""
