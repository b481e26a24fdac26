name: kernelfarm
description: Find out on a farm of real machines whether a commit made kernels wrong or slow.

inputs:
  suite:
    description: A suite file, or the name of a built-in suite.
    default: kfarm.yaml
  command:
    description: compare, run or bench.
    default: compare
  args:
    description: More arguments, one on each line, as in --select=os=darwin. No shell reads them.
    default: ""
  server:
    description: The farm's URL. The default is the variable KFARM_SERVER.
    default: ""
  token:
    description: A token of the farm with the role ci. The default is the variable KFARM_TOKEN.
    default: ""
  report-to:
    description: Any of summary, status and comment, joined by commas, or none.
    default: summary,status,comment
  github-token:
    description: The token for the status and the comment.
    default: ${{ github.token }}
  name:
    description: Tells this job's run, status and comment from those of other legs of a matrix. The default is the leg's number.
    default: ""
  allow-forks:
    description: true lets a fork's pull request run its code on the farm's machines.
    default: "false"
  working-directory:
    description: Where kfarm runs.
    default: .

outputs:
  verdict:
    description: pass, inconclusive, regressed, incorrect or incomplete. It is empty if there was no run to judge.
    value: ${{ steps.kfarm.outputs.verdict }}
  run-id:
    description: The run's number on the farm.
    value: ${{ steps.kfarm.outputs.run-id }}
  reports:
    description: The folder of report.json, junit.xml, report.md and benchstat.txt.
    value: ${{ steps.kfarm.outputs.reports }}

runs:
  using: composite
  steps:
    - id: kfarm
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs travel as variables. Written into the script, they would be run as code.
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_REPORT_TO: ${{ inputs.report-to }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_ALLOW_FORKS: ${{ inputs.allow-forks }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        MATRIX_INDEX: ${{ strategy.job-index }}
        MATRIX_SIZE: ${{ strategy.job-total }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PULL_REQUEST_SOURCE: ${{ github.event.pull_request.head.repo.full_name }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action.sh"
