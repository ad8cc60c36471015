Feature: The lead pair. It has its own folder and tables, and is never pooled with the model pairs

  @gate @source:12 @guards:K2,P3
  Scenario: G7 The lead's folder holds its draft and its revision, both readable, and nothing else
    Given the texts "lead files" from "fixtures/arm_identifiability/lead"
    And the column "version" is "draft" if lower(file) == "t-kusamakura-r06-v1.txt" else "revision" if lower(file) == "t-kusamakura-r04-v1.txt" else None
    And it is kept as the table "lead"
    When rows where missing(version) are named by "file" as "Neither T-kusamakura-R06-v1.txt nor T-kusamakura-R04-v1.txt"
    And "drafts" is computed as count(where=not missing(version) and version == "draft" and missing(fault))
    And "revisions" is computed as count(where=not missing(version) and version == "revision" and missing(fault))
    Then it passes if drafts == 1 and revisions == 1 and count() == 2
    And it fails otherwise

  @description @source:12
  Scenario: K2 The five cues of the lead pair. One case gives a direction, and no rate
    Given the table "lead"
    And the column "heading" is extract(text, I1.heading)
    And the column "trailer" is extract(text, I1.trailer)
    And the column "one_titled" is count(where=missing(heading)) == 1
    And the columns "text", "heading" and "trailer" are stacked as "passage" by "part"
    And the column "words" is occurrences(passage, C1.pattern)
    And the column "chars" is occurrences(passage, C2.pattern)
    And the column "paras" is occurrences(passage, C3.pattern)
    And the column "sents" is occurrences(passage, C4.pattern)
    And the column "commas" is occurrences(passage, C5.pattern)
    And the columns "words", "chars", "paras", "sents" and "commas" are stacked as "value" by "cue"
    And "value" is spread by "part" into one row per "version" and "cue"
    And for each "cue"
    And the column "spoiled" is (one_titled and sum(coalesce(heading, 0)) > 0) or distinct(coalesce(trailer, 0)) > 1
    When rows where spoiled are named by "cue" as "Excluded for a heading in one version, or trailing metadata"
    And "draft" is computed as only(text, where=version == "draft")
    And "revision" is computed as only(text, where=version == "revision")
    And "delta" is computed as None if any(spoiled) else revision - draft

  @hypothesis @source:12
  Scenario: P3 A single case, n = 1, counted with no other prediction: the lead's revision is longer
    When "delta_words" is computed as K2.delta["words"]
    Then it is confirmed as "in this one case" if delta_words > 0
    And it is refuted as "falsified, in this one case" if delta_words <= 0
