"""Test the plan itself: before there is data by rehearsal, and after by recomputation."""
