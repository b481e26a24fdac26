# The dynamic settings of Compose's Temporal, which serves the farm alone. The embedded server has the same.
# They apply to the whole cluster, so give a shared one temporal-settings.yaml.

# Otherwise the server reports its version, system and ID to Temporal's makers.
frontend.enableServerVersionCheck:
  - value: false
# Priorities are strict only within one partition.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
matching.enableFairness:
  - value: true
# The default leaves 100 ms between one job and the next.
history.transferProcessorMaxPollRPS:
  - value: 1000
# The scheduler that runs in the history service, which is the one that the tests use.
history.enableCHASMSchedulerCreation:
  - value: true
history.chasmSchedulerCreationRolloutPercent:
  - value: 100
history.enableCHASMSchedulerSentinels:
  - value: false
