Feature: Stopping, amending and claiming

  @stopping @source:8,14
  Scenario: R7_1 The budget
    Given a hard cap of 30 dollars
    Then it fires if spend >= 28

  @stopping @source:8
  Scenario: R7_2 Three fetch failures in a row on one model
    Then it fires if failures_in_a_row >= 3

  @stopping @source:5.3,8
  Scenario: R7_3 A health check fails before a cell
    Then it fires if failed_health_checks > 0

  @stopping @source:8
  Scenario: R7_4 A second run is started
    Then it fires if other_runs > 0

  @stopping @source:8,11
  Scenario: R7_5 The plan or its code changes during the run
    Then it fires if changes_to_the_plan > 0

  @scope @source:10,11
  Scenario: A1 A deviation needs a new registration, and the run starts again
    Then an amendment restarts the study

  @gate @source:13
  Scenario: GateD The study's owner signs off before any claim
    Then it passes once it is approved

  @decision @source:1
  Scenario: Z1 What follows the primary endpoint
    Then the decision is "the owner weighs power against signal" if H1.verdict == "refuted"
    And the decision is "the owner may word a claim" if H1.verdict == "confirmed"
    And the decision is "no claim of a lift" otherwise

  @scope @source:12,13
  Scenario: C1 What may be claimed
    When "cleared" is computed as GateD.verdict != "not run" and GateD.verdict == "passed" and H1.verdict == "confirmed"
    Then it may be claimed that "retrieval within a conversation lifts the subject's accuracy, by this much, in this harness" if cleared
    And it may be claimed that "the cells have these accuracies, with 95% Wilson intervals" if cleared
    And it may be claimed that "the five cells fall in the order observed" if cleared
    And it may be claimed that "retrieval and the agent searched only the question's own conversation" if cleared
    And it may be claimed that "the agent searched, took turns, abstained and was forced at these rates" if cleared
    And it may not be claimed that "the figures are those of Qwen 3.6 alone" if any(X1.fallback_answers > 0)
    And it may not be claimed that "the result is comparable with Mem0's 91.6%"
    And it may not be claimed that "the lift holds for other models"
    And it may not be claimed that "a production system performs like this"
