Feature: What a write-up may say

  @scope @source:14
  Scenario: S1 What the figures license
    Then it may be claimed that "the control arm can itself be told apart by its length, which weakens the case against temperature" if P1.verdict == "refuted"
    And it may be claimed that "the comparison cannot tell whether the preference for naturalness follows the prose or its length" if P4.branch == "confounded as well as inadmissible"
    And it may not be claimed that "passing Tier D would remove that confound"
    And it may be claimed that "these five cues identify no arm, M5 was adequate, and candidate 12 lacks only calibration" if P5.verdict == "confirmed"
    And it may not be claimed that "a juror used a cue"
    And it may not be claimed that "a reader could perceive a cue"
    And it may not be claimed that "no other cue would identify the arms"
    And it may not be claimed that "the 12 pairs are independent, or that a p here is more than descriptive"
    And it may not be claimed that "the lead pair gives a rate, or adds to the model pairs"
    And it may not be claimed that "M5 misses a graded effect of length"

  @scope @source:15
  Scenario: S2 The independent recomputation is another command
    Then it may not be claimed that "this run verified its own figures: for that, run exante verify arm_identifiability"

  @gate @source:13
  Scenario: G8 A screen of the write-up for claims that a juror used a cue. It only matches phrases, so read the text too
    A sentence matches if it has a juror, then a verb of use, then a cue; or a cue that moves a juror.
    It is set aside for reading if a denial or a hedge comes before the end of that phrase.

    Given the texts "write-up" from "fixtures/arm_identifiability/write-up"
    When "unreadable" is computed as count(where=not missing(fault))
    And they are cut into sentences
    And the column "juror" is r"\b(?:jur(?:ors?|y|ies)|judges?|raters?)\b"
    And the column "cue" is r"\b(?:cues?|length|brevity|shorter|longer|surface|punctuation|commas?|words|(?:word|character|sentence|paragraph)[ -]counts?)\b"
    And the column "uses" is r"\b(?:us(?:e[sd]?|ing)|rel(?:y|ie[sd]|ying)|count(?:s|ed|ing)|exploit\w*|follow\w*|track\w*|notic\w+|respond\w*|attend\w*|key(?:s|ed)|went by|based|because|(?:driven|swayed|influenced|guided|cued|biased) (?:by|towards?))\b"
    And the column "moves" is r"\b(?:dr[io]ves?|sway\w*|influenc\w+|guid\w+|caus\w+|determin\w+|explain\w*|bias\w*|led|(?:used|exploited|noticed|relied on) by)\b"
    And the column "phrase" is concat("(?:", juror, ".*?", uses, ".*?", cue, "|", cue, ".*?", moves, ".*?", juror, ")")
    And the column "doubt" is r"(?:\b(?:not|no|never|nothing|neither|nor|cannot|whether|if|may|might|could)\b|n['’]t\b)"
    And the column "matched" is matches(lower(sentence), phrase)
    And the column "hedged" is matched and matches(extract(lower(sentence), concat("^(.*?", phrase, ")")), doubt)
    And rows where matched and not hedged are named by "place" and "sentence" as "Reads as a claim"
    And rows where hedged are named by "place" and "sentence" as "Denied or hedged, so read it"
    And "sentences" is computed as count()
    And "claims" is computed as count(where=matched and not hedged)
    And "to_read" is computed as count(where=hedged)
    Then it fails as "a file cannot be screened" if unreadable > 0
    And it fails as "over-reach, by a phrase match" if claims > 0
    And it is flagged as "a phrase matched" if to_read > 0
    And it passes as "no phrase matched" otherwise
