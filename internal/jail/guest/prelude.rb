# Output that Ruby still holds would be lost when a limit ends the cell.
$stdout.sync = true
