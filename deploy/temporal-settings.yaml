# Dynamic settings for a Temporal of your own. They apply only to the namespace kfarm; if the farm has another, name that.

# Priorities are strict only within one partition.
matching.numTaskqueueReadPartitions:
  - value: 1
    constraints: {namespace: kfarm}
matching.numTaskqueueWritePartitions:
  - value: 1
    constraints: {namespace: kfarm}
matching.enableFairness:
  - value: true
    constraints: {namespace: kfarm}
# The scheduler that runs in the history service, which is the one that the tests use.
history.enableCHASMSchedulerCreation:
  - value: true
    constraints: {namespace: kfarm}
history.chasmSchedulerCreationRolloutPercent:
  - value: 100
    constraints: {namespace: kfarm}
history.enableCHASMSchedulerSentinels:
  - value: false
    constraints: {namespace: kfarm}
