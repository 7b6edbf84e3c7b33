const token =
  /(\/\/.*|\/\*.*?\*\/)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|`[^`]*`)|\b(break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var)\b/;
const classes = [undefined, "comment", "string", "keyword"];
const longest = 400;

/** A line of Go, coloured. A long one is cut, unless it is to be copied whole. */
export function Code({ text, whole }: { text: string; whole?: boolean }) {
  const pieces = (text.length > longest && !whole ? `${text.slice(0, longest)}…` : text).split(token);
  return (
    <code>
      {pieces.map((piece, i) =>
        piece && classes[i % 4] ? (
          <span key={i} class={classes[i % 4]}>
            {piece}
          </span>
        ) : (
          piece
        ),
      )}
    </code>
  );
}
