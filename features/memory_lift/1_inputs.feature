Feature: Memory lift on LoCoMo

  @gate @source:4
  Scenario: G1 The archive is the registered one
    A file with any other digest fails this gate.

    Given the files in "fixtures/memory_lift/external" are pinned, from "https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data"
      | file          | sha256                                                           |
      | locomo10.json | 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4 |
    Then it passes otherwise

  @gate @source:4
  Scenario: G2 The canonical build has the registered 1,531 instances, byte for byte
    Given the canonical build of "fixtures/memory_lift/external/locomo10.json"
    And for each "standing"
    When "questions" is computed as count()
    And only rows where standing == "kept"
    And it is kept as the table "instances"
    And for each "category"
    And "kept" is computed as count()
    And the table "build"
    And over all rows
    And "registered" is computed as only(digest) == "39e415e2f3a0fa1bd3cb1804a58d0b440b50d3070b2100698437e4ec402a5b24"
    Then it fails if questions["kept"] != 1531
    And it passes if registered
    And it fails otherwise

  @gate @source:3
  Scenario: G3 Seed 42 draws the 400 instances that are listed
    Given the table "instances"
    And the first 400 of NumPy's shuffle of "instance_id" with seed 42 are the table "sample"
    And the table "listed" from "fixtures/memory_lift/sample.csv"
    And one row per "instance_id"
    And it is joined to the table "sample" on "instance_id"
      | match rate | 0 |
    When "drawn" is computed as count(where=not missing(question))
    Then it passes if drawn == count() == 400
    And it fails otherwise

  @gate @source:7
  Scenario: G4 Each prompt has its digest, and the agent's is the registered one
    Given the table "prompts" is
      | prompt                                    | pinned                                                           |
      | fixtures/memory_lift/prompts/agentic.txt  | 6facae6decc44a6404290514accb4f7cb364081b32d02847a20f8e871633e328 |
      | fixtures/memory_lift/prompts/answer.txt   | c229cb64cf6d69e599a64fec6e6d32d6c06e6cc41d994c88ddbc717ea460a6dd |
      | fixtures/memory_lift/prompts/context.txt  | 9901343fb647f8fc3738841a19fecd14d8b537b452df86c01f8cb5fe95b48f78 |
      | fixtures/memory_lift/prompts/forced.txt   | 181dfae6756045951ec7319523c07430271d9aef68db25c4c886f96ec4532ec3 |
      | fixtures/memory_lift/prompts/judge.txt    | 015bd5823f598ad6d0e867a7dd1a0c31c02869084678a01aec312c901c914c64 |
      | fixtures/memory_lift/prompts/question.txt | b8a32c3deb3535fa9cc79a56ba7197bd5efe1ff9ead20a5a9360d12beb3c6494 |
      | fixtures/memory_lift/prompts/strict.txt   | c3ca21f1b79de7ebe4b059aae9a64e8e7c9bc736b06eba8b0e8f22f494819418 |
    And "found" is the digest of the file in "prompt"
    And rows where found != pinned are named by "prompt" and "found" as "another digest"
    When "changed" is computed as count(where=found != pinned and not contains(prompt, "agentic"))
    And "registered" is computed as all(found == pinned, where=contains(prompt, "agentic"))
    Then it fails if changed > 0
    And it passes if registered
    And it is flagged as "not the registered instrument" otherwise

  @gate @source:13
  Scenario: GateP The study's owner signs off before any call
    Then it passes once it is approved
