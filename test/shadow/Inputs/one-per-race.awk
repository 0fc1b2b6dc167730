# Whichever of two racing accesses comes second reports the race, so the number
# of reports depends on timing. This keeps a scenario's first for each variable,
# and its first for barriers. All other lines pass through.
BEGIN { FS = "'" }
/^scenario / { split("", seen) }
/\[cucheck-shared-race\]/ && seen[$2]++ { next }
/\[cucheck-barrier-divergence\]/ && seen["a barrier"]++ { next }
{ print }
