Feature: The stored run

  @gate @source:2
  Scenario: G1 Every file of the folder has its place in the design
    Given the texts "files" from "fixtures/arm_identifiability/runs"
    And they are sorted into triples
      | works       | kumonoito, yumejuya-1-2 |
      | translators | P1, P5                  |
      | reps        | 1, 2, 3                 |
      | arms        | d7, revision, d4        |
    And the table "strays"
    When the rows are named by "fault" and "file" as "Out of place"
    And "strays" is computed as count()
    Then it passes if strays == 0
    And it fails otherwise

  @gate @source:4
  Scenario: G2 The integrity check, before any cue is counted
    Given the table "translations"
    And the column "finished" is not missing(finish_reason) and lower(finish_reason) in ("stop", "end_turn")
    And the column "damage" is coalesce(fault, None if finished else concat("did not finish: finish_reason is ", finish_reason))
    And the column "intact" is missing(damage)
    And the column "heading" is extract(text, I1.heading)
    And the column "trailer" is extract(text, I1.trailer)
    And it is kept as the table "checked"
    When rows where not intact are named by "file" and "damage" as "Not intact"
    And rows where not missing(heading) are named by "file" and "heading" as "With a heading"
    And rows where not missing(trailer) are named by "file" as "With trailing metadata"
    And "anomalies" is computed as count(where=not intact or not missing(heading) or not missing(trailer))
    And "intact_triples" is computed as count(where=all(intact, by=triple))
    And for each "arm"
    And "damaged" is computed as count(where=not intact)
    And for each "file"
    And "byte_length" is computed as only(bytes)
    Then it passes if anomalies == 0
    And it is flagged otherwise

  @gate @source:5 @guards:A_TEMP,A2_TEMP,B_TEMP,Bp_TEMP,Bp2_TEMP,D_TEMP,P1,P5
  Scenario: G3 TEMP has rates only if 10 triples are intact, or the damage is all elsewhere
    Then it passes if G2.intact_triples >= 10
    And it is flagged as "its own arms are all intact" if G2.damaged["d4"] == 0 and G2.damaged["d7"] == 0
    And it stops as "insufficient data" otherwise

  @gate @source:5 @guards:A_MAIN,A2_MAIN,B_MAIN,Bp_MAIN,Bp2_MAIN,D_MAIN,P2,P5
  Scenario: G4 MAIN has rates only if 10 triples are intact, or the damage is all elsewhere
    Then it passes if G2.intact_triples >= 10
    And it is flagged as "its own arms are all intact" if G2.damaged["revision"] == 0 and G2.damaged["d7"] == 0
    And it stops as "insufficient data" otherwise

  @description @source:3
  Scenario: K1 The five cues of every text, and each pair's differences
    Each cue is also counted on the heading and the metadata alone, to find the cues that those change.

    Given the table "checked"
    And the column "titled" is not missing(heading)
    And the columns "text", "heading" and "trailer" are stacked as "passage" by "part"
    And the column "words" is occurrences(passage, C1.pattern)
    And the column "chars" is occurrences(passage, C2.pattern)
    And the column "paras" is occurrences(passage, C3.pattern)
    And the column "sents" is occurrences(passage, C4.pattern)
    And the column "commas" is occurrences(passage, C5.pattern)
    And the columns "words", "chars", "paras", "sents" and "commas" are stacked as "value" by "cue"
    And "value" is spread by "part" into one row per "file" and "cue"
    And for each "file" and "cue"
    When "counts" is computed as only(text)
    And for each "triple" and "cue"
    And the column "delta" is text - only(text, where=arm == "d7")
    And the column "broken" is not intact or any(not intact, where=arm == "d7")
    And the column "by_heading" is titled != any(titled, where=arm == "d7") and coalesce(heading, 0) != sum(coalesce(heading, 0), where=arm == "d7")
    And the column "by_trailer" is coalesce(trailer, 0) != sum(coalesce(trailer, 0), where=arm == "d7")
    And only rows where arm != "d7"
    And the column "set" is "MAIN" if arm == "revision" else "TEMP"
    And it is kept as the table "pairs"

  @exclusion @source:5
  Scenario: X1 A pair loses each cue that damage or extraneous text could change
    A row is one cue of one pair.

    Given the table "pairs"
    When rows where broken are named by "set", "triple" and "cue" as "Excluded, as an arm is not intact"
    And rows where broken are excluded as "an arm is not intact"
    And rows where by_heading are named by "set", "triple" and "cue" as "Excluded, as only one arm has a heading"
    And rows where by_heading are excluded as "only one arm has a heading"
    And rows where by_trailer are named by "set", "triple" and "cue" as "Excluded for trailing metadata"
    And rows where by_trailer are excluded as "trailing metadata"

  @gate @source:5 @guards:P1,P2,P5
  Scenario: G5 Exclusions leave every cue of both sets at least 10 pairs. If not, this only warns
    Given the table "pairs"
    When "thin_cues" is computed as 10 - count(where=count(by=(set, cue)) >= 10)
    Then it passes if thin_cues == 0
    And it is flagged as "some rates rest on few pairs" otherwise

  @gate @source:2 @guards:J1,B_TEMP,B_MAIN
  Scenario: G6 Every judgment can be unblinded, and none is lacking
    Given the table "files"
    And its jury is unblinded, with "d7" as the baseline
    And the table "misreadings"
    When the rows are named by "file" and "fault" as "Unreadable"
    And "unreadable" is computed as count()
    And the table "gaps"
    And the rows are named by "file" and "fault" as "Lacking"
    And "lacking" is computed as count()
    Then it fails if unreadable > 0
    And it is flagged if lacking > 0
    And it passes otherwise

  @description @source:8
  Scenario: J1 Each judgment is set beside its pair's differences
    Given the table "pairs"
    And it is summarised by "triple" and "arm"
      | cell   | only(cell)                         |
      | words  | only(delta, where=cue == "words")  |
      | chars  | only(delta, where=cue == "chars")  |
      | paras  | only(delta, where=cue == "paras")  |
      | sents  | only(delta, where=cue == "sents")  |
      | commas | only(delta, where=cue == "commas") |
    And it is kept as the table "differences"
    And the table "judgments"
    And the column "set" is "MAIN" if arm == "revision" else "TEMP"
    And the column "preferred" is 1 if winner == "treatment" else 0 if winner == "baseline" else 0.5
    And it is kept as the table "choices"
    And it is joined to the table "differences" on "triple" and "arm"
      | match rate | 0 |
    And for each "set"
    When "judgments" is computed as count()
    And "jurors" is computed as distinct(juror)
    And "senses" is computed as distinct(sense)
    And "without_words" is computed as count(where=missing(words))
    And the columns "words", "chars", "paras", "sents" and "commas" are stacked as "delta" by "cue"
    And only rows where not missing(delta)
    And the column "picks_smaller" is 0.5 if delta == 0 else preferred if delta < 0 else 1 - preferred
    And it is kept as the table "votes"
