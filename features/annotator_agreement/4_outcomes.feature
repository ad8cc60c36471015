Feature: Agreement between LLM annotators

  @decision @source:7
  Scenario: Z1 What is published
    When "resolved" is computed as G6.verdict == "passed" and (B1.verdict in ("confirmed", "refuted") or B2.verdict in ("confirmed", "refuted") or B3.verdict in ("confirmed", "refuted") or B4.verdict in ("confirmed", "refuted") or B5.verdict in ("confirmed", "refuted"))
    And "traces_required" is the sample size that "B1" needs in the world "Agreement a little above the bar" if G6.verdict == "passed" and B1.verdict != "blocked" and not resolved
      | power | 0.8 |
      | runs  | 200 |
    Then the decision is "the admission table is the paper" if G6.verdict == "stopped"
    And the decision is "nothing, for the protocol was broken" if B1.verdict == "blocked"
    And the decision is "the earlier null came from its instrument" if B1.verdict == "confirmed"
    And the decision is "the null survives a fair instrument" if B1.verdict == "refuted"
    And the decision is "too few traces: report how many are needed" if not resolved
    And the decision is "no headline on agreement" otherwise

  @decision @source:7
  Scenario: Z2 Whether the earlier family effect is corrected in public
    Then the decision is "correct it to an Alibaba effect" if B2.verdict == "refuted" and B2.alibaba_only
    And the decision is "no correction" otherwise

  @decision @source:7
  Scenario: Z3 Whether the instrument is the finding
    Then the decision is "agreement depends on the instrument" if B3.verdict == "refuted"
    And the decision is "no such finding" otherwise

  @scope @source:8
  Scenario: S1 What this study cannot say
    Then it may not be claimed that "model coders are more or less reliable than human ones"
    And it may not be claimed that "this holds past 8,000 tokens, for closed models, or above 32 billion parameters"
    And it may not be claimed that "B4 measures accuracy, or tells whether the coders or the labels are wrong"
    And it may not be claimed that "the system contrast is free of the keys' hygiene"
    And it may not be claimed that "an excluded model is unfit under any other instrument"
    And it may not be claimed that "an alpha holds whatever the instrument" if B3.verdict == "refuted"
    And it may be claimed that "open-weight coders are not viable for this taxonomy" if B1.verdict == "refuted" and B1.statistic < 0.2

  @scope @source:6
  Scenario: S2 If the instrument is wrong, a new plan is written
    Then no amendment is allowed
