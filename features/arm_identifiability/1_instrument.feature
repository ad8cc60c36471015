Feature: Arm identifiability: can the arms of a comparison be told apart without reading them?

  @scope @source:1
  Scenario: S0 What had been seen when the design was written
    Then it may not be claimed that "a word count of MAIN was predicted: 9 of its 12 pairs, and the earlier length check, had been seen"
    And it may not be claimed that "P2 or P4 is a met prediction: both were shaped by what had been seen"
    And it may not be claimed that "the preference rates were unknown: naturalness 0.76, accuracy 0.43 and style-correspondence 0.39 were known"
    And it may be claimed that "TEMP, the lead pair and Metric C were unseen when the source was frozen"

  # No expression is in a table, where Gherkin would read "\|" and "\n" as escapes.

  @description @source:3
  Scenario: C1 The primary cue, words: runs of characters that are not whitespace
    When "pattern" is computed as r"\S+"

  @description @secondary @source:3
  Scenario: C2 The cue chars: characters that are not whitespace
    When "pattern" is computed as r"\S"

  @description @secondary @source:3
  Scenario: C3 The cue paras: lines that are not blank
    When "pattern" is computed as r"\S.*"

  @description @secondary @source:3
  Scenario: C4 The cue sents: runs of stops before whitespace or the end
    When "pattern" is computed as r"[.!?]+(?=\s|$)"

  @description @secondary @source:3
  Scenario: C5 The cue commas
    When "pattern" is computed as r","

  @description @source:4
  Scenario: I1 What is taken for a leading heading, and for trailing metadata
    A heading is a first line that starts with a hash, or that has at most 60 characters and ends like no sentence.
    Metadata runs to the end of the text, from a line that opens with one of these labels and a colon.

    When "heading" is computed as r"\A(#.*|.{0,59}[^\s.!?,;…—'’”\x22])[ \t]*\n"
    And "trailer" is computed as r"(?is)\n(\W*(?:translator.?s notes?|notes?|word count|words|model|tokens|finish.reason)[*_]*:.*)"
