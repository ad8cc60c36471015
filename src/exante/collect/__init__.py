"""Gather evidence from model servers, under the plan's stopping rules and into its ledger."""
