"""Print a result as a Markdown table."""


def show(title, table, digits=2):
    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *values] for name, values in table.round(digits).iterrows()]
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    print(f"\n{title}\n", *lines, sep="\n", flush=True)
