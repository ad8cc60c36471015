"""Decisions and scope"""

from exante.plan.expressions import Expression
from exante.plan.outline import Claim, Outline, Rule, outlined_by
from exante.plan.vocabulary import then
from exante.run.clause import RunningClause


def _outline_decision(outline: Outline, branch: str, condition: Expression | None = None) -> None:
    outline.only_in("decision")
    outline.add_rule(Rule("reported", condition, branch, outline.step.place))


@then("the decision is {branch:Name} otherwise")
@then("the decision is {branch:Name} if {condition:Expression}")
@outlined_by(_outline_decision)
def take_branch(clause: RunningClause, branch: str, condition: Expression | None = None) -> None:
    """A decision's rules, over earlier results, `H1.verdict` and `Z1.branch`. The first that is true decides.

    A result that was never computed is undefined. So is the verdict of a clause that was not run, is in error or is
    blocked by an error, unless the decision compares that clause's verdict with that word.

    Example:
        @decision
        Then the decision is "scale up" if H0.verdict == "confirmed" and H0.lift >= 0.1
        And the decision is "stop" otherwise
    """
    clause.rules.append(Rule("reported", condition, branch, clause.place))


def _outline_claim(outline: Outline, condition: Expression | None = None) -> None:
    outline.only_in("scope")
    outline.require_one_value(condition)


@then("it may not be claimed that {text:Name} if {condition:Expression}", allows=False)
@then("it may not be claimed that {text:Name}", allows=False)
@then("it may be claimed that {text:Name} if {condition:Expression}", allows=True)
@then("it may be claimed that {text:Name}", allows=True)
@outlined_by(_outline_claim)
def limit_claims(clause: RunningClause, text: str, allows: bool, condition: Expression | None = None) -> None:
    """What a write-up may and may not say. The report lists each claim as allowed, not allowed or barred.

    Example:
        @scope
        Then it may be claimed that "the treatment helps" if H0.verdict == "confirmed"
        And it may not be claimed that "it helps at other sites"
    """
    clause.claims.append(Claim(text, allows, condition, clause.place))
