# Copy into .gitlab-ci.yml. It needs the variables KFARM_SERVER and KFARM_TOKEN (masked, of the role ci), and
# KFARM_SOURCE, the clone URL of your own copy of kernelfarm. With kfarm in the image, leave out before_script.
.kfarm:
  image: golang:1.26
  timeout: 3h
  before_script:
    - git clone --depth 1 "$KFARM_SOURCE" /tmp/kernelfarm
    - CGO_ENABLED=0 GOTOOLCHAIN=auto go build -C /tmp/kernelfarm -tags slim -o /usr/local/bin/kfarm ./cmd/kfarm
  # The retry attaches to the run that the lost job started.
  retry:
    max: 2
    when: runner_system_failure
  artifacts:
    when: always
    paths: [kfarm-reports/]
    reports:
      junit: kfarm-reports/junit.xml

compare:
  extends: .kfarm
  rules:
    # A suite's commands can reach the farm's network and this project's caches, so forks are left out.
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - kfarm compare kfarm.yaml --per chip --report junit=kfarm-reports/junit.xml --report markdown=kfarm-reports/report.md

# Each commit of the default branch enters history, for the dashboard and for "run --baseline".
history:
  extends: .kfarm
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - kfarm run kfarm.yaml --report junit=kfarm-reports/junit.xml
