"""Results as people see them: sentences, tables, plots and pages."""
