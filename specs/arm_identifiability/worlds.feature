Feature: Simulated worlds for arm identifiability
  Each figure is a chance. An arm that has none is longer than the draft in exactly half of the triples.

  Scenario: Revision shortens, and the jury prefers the shorter
    Given a simulated run
      | revision is longer      | 0.08 |
      | juror picks the shorter | 0.85 |
    And a simulated lead pair
      | revision is longer | 1 |
    And a simulated write-up, of one of these
      | Word counts identify the revision. A rule that reads nothing gives most of the same choices. |

  Scenario: Fair coins
    Given a simulated run
      | revision is longer | 0.5 |
      | d4 is longer       | 0.5 |
    And a simulated lead pair
      | revision is longer | 0.5 |
    And a simulated write-up, of one of these
      | Nothing here shows that a juror used a cue. |

  Scenario: No cue identifies an arm
    Given a simulated run
    And a simulated lead pair
      | revision is longer | 0 |
    And a simulated write-up, of one of these
      | None of the five cues identifies an arm. |

  Scenario: Temperature lengthens, in an untidy run
    Given a simulated run
      | revision is longer  | 0.08  |
      | d4 is longer        | 1     |
      | text is truncated   | 0.05  |
      | text has a heading  | 0.03  |
      | file is misnamed    | 0.004 |
      | jury file is cut    | 0.05  |
      | judgment is lacking | 0.003 |
    And a simulated lead pair
      | revision is longer | 1   |
      | revision is empty  | 0.2 |
    And a simulated write-up, of one of these
      | Word counts identify the control arm.     |
      | The jurors relied on the length of a text. |
