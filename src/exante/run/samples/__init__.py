"""Turn a table and a design into the arrays that a method takes, group by group."""
