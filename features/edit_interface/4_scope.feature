Feature: What follows

  @decision @source:6
  Scenario: Z1 The later retrieval study
    Then the decision is "it has no model" if all(G6.qualifying == 0)
    And the decision is "it goes without the excluded models" if any(G6.qualifying == 0)
    And the decision is "it has all three models" otherwise

  @scope @source:1,3,5,6,7
  Scenario: C1 What may be claimed
    Then it may be claimed that "replacement gives GPT-OSS-20B more accepted edits than a strict diff, on these tasks" if H1.verdict == "confirmed"
    And it may not be claimed that "two interfaces are equivalent because a test found no difference"
    And it may not be claimed that "the rates are an independent benchmark of the models"
    And it may not be claimed that "an effect is due to a language, and not to its repository"
    And it may not be claimed that "this replaces an endpoint of the earlier study, or registers the later one"

  @scope @source:8
  Scenario: A1 A correction is dated, and a change after the first response is not confirmatory
    Then the study carries on after an amendment
