Feature: Agreement between LLM annotators

  @gate @source:1,9
  Scenario: G2 The corpus is the registered file, and is well formed
    A file with any other digest fails this gate as it is loaded. So it comes first.

    Given the table "corpus" from "fixtures/annotator_agreement/external/MAD_full_dataset.json"
      | sha256 | a182daadb8ded015efc889db8bde29e5e4dd478e0dcc5516f6727a1bbc43eaec |
    And the files that it comes from are named
    And the table has the contract
      | column           | type         | key |
      | trace.key        | label        | yes |
      | trace.index      | whole number | yes |
      | trace.trajectory | label        |     |
    Then it passes if count() == 1242
    And it fails otherwise

  @description @source:1,3
  Scenario: D0 The corpus as traces, and its published labels
    Given the table "corpus"
    And the rows are numbered in "trace"
    And the column "text" is trace.trajectory
    And the column "tokens" is floor(length(text) / 4)
    And the column "content" is sha256(text)
    And the column "annotation" is concat(coalesce(`mast_annotation.1.1`, 9), coalesce(`mast_annotation.1.2`, 9), coalesce(`mast_annotation.1.3`, 9), coalesce(`mast_annotation.1.4`, 9), coalesce(`mast_annotation.1.5`, 9), coalesce(`mast_annotation.2.1`, 9), coalesce(`mast_annotation.2.2`, 9), coalesce(`mast_annotation.2.3`, 9), coalesce(`mast_annotation.2.4`, 9), coalesce(`mast_annotation.2.5`, 9), coalesce(`mast_annotation.2.6`, 9), coalesce(`mast_annotation.3.1`, 9), coalesce(`mast_annotation.3.2`, 9), coalesce(`mast_annotation.3.3`, 9))
    And "replicated" tells whether the "annotation" of a "trace.key", in order of "trace.index", are another's
    And it is kept as the table "traces"
    When "payloads" is computed as distinct(content)
    And the columns "mast_annotation.1.1", "mast_annotation.1.2", "mast_annotation.1.3", "mast_annotation.1.4", "mast_annotation.1.5", "mast_annotation.2.1", "mast_annotation.2.2", "mast_annotation.2.3", "mast_annotation.2.4", "mast_annotation.2.5", "mast_annotation.2.6", "mast_annotation.3.1", "mast_annotation.3.2", "mast_annotation.3.3" are stacked as "published" by "field"
    And the column "cell" is extract(field, "([0-9][.][0-9])$")
    And it is summarised by "trace" and "cell"
      | published | only(published) |
    And it is kept as the table "labels"

  @gate @source:1
  Scenario: G1 The replicated labels are found again: 510 records, with 52 vectors
    Given the table "traces"
    And the files that it comes from are named
    When "keys" is computed as distinct(trace.key, where=replicated)
    And "records" is computed as count(where=replicated)
    And "vectors" is computed as distinct(annotation, where=replicated)
    Then it passes if keys == 10 and records == 510 and vectors == 52
    And it fails otherwise

  @exclusion @source:3
  Scenario: X1 Only a trace of at most 8,000 estimated tokens is eligible
    Given the table "traces"
    And it is kept as the table "eligible"
    When rows where tokens > 8000 are excluded as "too long"

  @gate @source:3
  Scenario: G4 The strata are as large as was registered
    Given the table "eligible"
    And the column "stratum" is "contrast" if replicated else "S3" if matches(trace.key, "^Magentic") else "S1" if tokens < 3000 else "S2"
    And only rows where stratum == "S1" or tokens >= 3000
    And for each "stratum"
    When "available" is computed as count()
    And only the best row of each "content"
      | replicated | lowest |
      | trace      | lowest |
    And it is kept as the table "pool"
    Then it passes if available["S1"] == 549 and available["S2"] == 18 and available["S3"] == 34
    And it is flagged otherwise

  @description @source:3,3.2,3.3,3.4
  Scenario: D6 The frame, its subset, the contrast set, and the traces for admission and warm-up
    Given the table "pool"
    And only rows where stratum != "contrast"
    And it is kept as the table "clean pool"
    And a draw of 8 "trace" from each "stratum" with seed 20260810
    And it is kept as the table "frame"
    And a draw of 4 "trace" from each "stratum" with seed 20260810
    And it is kept as the table "subset"
    And it is summarised by "trace"
      | in_subset | any(true) |
    And it is kept as the table "subset members"
    And the table "clean pool"
    And a draw of 10 "trace" with seed 20260810
      | disjoint from | frame |
    And the column "use" is "admission"
    And it is kept as the table "admission traces"
    And the table "clean pool"
    And a draw of 5 "trace" with seed 20260810
      | disjoint from | frame, admission traces |
    And the column "use" is "warm-up"
    And it is kept as the table "warm-up traces"
    And the table "pool"
    And only rows where stratum == "contrast"
    And a draw of 6 "trace" with seed 20260810
    And the rows of the table "frame" are added
    And it is joined to the table "subset members" on "trace"
      | match rate | 0 |
    And the column "in_subset" is coalesce(in_subset, false)
    And the column "use" is concat(stratum, ", subset") if in_subset else stratum
    And it is kept as the table "coded traces"
    And the rows of the table "admission traces" are added
    And the rows of the table "warm-up traces" are added
    And one row per "content"
    And for each "trace"
    When "drawn_for" is computed as only(use)

  @gate @source:1
  Scenario: G3 Every trace of the frame is from a clean key
    Given the table "frame"
    And the files that it comes from are named
    When "clean" is computed as count(where=trace.key in ("AG2_GSM_Plus_Claude", "AG2_MMLU_GPT4o_Mini", "AG2_Olympiad_GPT4o", "Magentic_One_GPT4o"))
    Then it passes if clean == count() == 24
    And it fails otherwise
