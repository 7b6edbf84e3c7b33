import { Graph as Diagram, layout, type Point } from "@dagrejs/dagre";
import { useMemo, useRef, useState } from "preact/hooks";
import { useAnswer } from "../api";
import { cost, share, short } from "../format";
import type { Graph } from "../model";
import { Await, Choice, Search, type ViewProps } from "../parts/basics";
import { useKeys } from "../parts/keys";
import { chosen, colourOf, Doubts, Footer, matcher, NoSamples, Toolbar } from "../parts/profile";
import { useScroller } from "../parts/scroll";
import { useSize } from "../parts/surface";
import { amend, go, type Place } from "../place";

const longestLabel = 36;

/** Places the boxes, whose text grows with their own cost, and the calls between them. */
function arrange(graph: Graph) {
  const diagram = new Diagram().setGraph({ nodesep: 18, edgesep: 12, ranksep: 30, marginx: 20, marginy: 20 });
  const heaviest = Math.max(...graph.Nodes.map((node) => Math.abs(node.flat)), 1);
  const boxes = graph.Nodes.map((node, i) => {
    const name = short(node.function);
    const label = name.length > longestLabel ? `${name.slice(0, longestLabel)}…` : name;
    const figures = `${cost(graph, node.cum)} (${share(graph, node.cum_share)})${node.flat ? `, self ${cost(graph, node.flat)}` : ""}`;
    const size = 13 + 7 * Math.sqrt(Math.abs(node.flat) / heaviest);
    const box = {
      node,
      label,
      figures,
      size,
      x: 0,
      y: 0,
      height: size + 29,
      width: Math.max(label.length * size * 0.7, figures.length * 6.4) + 20,
    };
    diagram.setNode(`${i}`, box);
    return box;
  });
  const calls = graph.Edges.map((edge) => {
    const label = cost(graph, edge.Value);
    const call = { edge, label, width: label.length * 6.5, height: 8, labeloffset: 6, x: 0, y: 0, points: [] as Point[] };
    diagram.setEdge(
      `${edge.Caller}`,
      `${edge.Callee}`,
      Object.assign(call, { weight: 1 + Math.round(Math.min(Math.abs(edge.Share), 1) * 20) }),
    );
    return call;
  });
  layout(diagram);
  const { width = 1, height = 1 } = diagram.graph();
  return { boxes, calls, width, height };
}

function curve(points: Point[]): string {
  return points
    .map((p, i) => {
      const next = points[i + 1];
      if (i === 0) return `M${p.x},${p.y}`;
      if (!next) return `L${p.x},${p.y}`;
      return `Q${p.x},${p.y} ${(p.x + next.x) / 2},${(p.y + next.y) / 2}`;
    })
    .join("");
}

function Drawing({ graph, place }: { graph: Graph; place: Place }) {
  const plan = useMemo(() => arrange(graph), [graph]);
  const ref = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(ref);
  useScroller(ref);
  const dragged = useRef(0);

  // It opens whole if the text is then legible, and otherwise at its top.
  const fitted = (least: number) => {
    const scale = Math.min(Math.max(Math.min(width / plan.width, height / plan.height), least), 1.1);
    const middle = plan.width * scale > width ? (plan.boxes[0]?.x ?? 0) : plan.width / 2;
    const x = width / 2 - middle * scale;
    return { scale, x: plan.width * scale > width ? Math.min(Math.max(x, width - plan.width * scale), 0) : x, y: 0 };
  };
  const [moved, setView] = useState<ReturnType<typeof fitted>>();
  const view = moved ?? fitted(0.75);
  const pan = (dx: number, dy: number) => setView({ ...view, x: view.x + dx, y: view.y + dy });
  const zoom = (factor: number, x = width / 2, y = height / 2) => {
    const by = Math.min(Math.max(view.scale * factor, 0.05), 3) / view.scale;
    setView({ scale: view.scale * by, x: x - (x - view.x) * by, y: y - (y - view.y) * by });
  };
  const [left, right] = [() => pan(80, 0), () => pan(-80, 0)];
  useKeys({
    w: () => zoom(1.25),
    s: () => zoom(0.8),
    a: left,
    d: right,
    arrowleft: left,
    arrowright: right,
    arrowup: () => pan(0, 80),
    arrowdown: () => pan(0, -80),
    escape: () => setView(fitted(0)),
  });

  const own = new Set(graph.own);
  const matches = matcher(place.q);
  const isChosen = (i: number) => graph.Nodes[i]?.function === place.fn;
  return (
    <div
      class="fill graph"
      tabIndex={-1}
      ref={ref}
      onPointerDown={() => {
        dragged.current = 0;
      }}
      onPointerMove={(event) => {
        if (event.buttons !== 1) return;
        dragged.current += Math.abs(event.movementX) + Math.abs(event.movementY);
        pan(event.movementX, event.movementY);
      }}
      onWheel={(event) => {
        event.preventDefault();
        const box = event.currentTarget.getBoundingClientRect();
        if (event.ctrlKey || event.metaKey)
          zoom(Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 120), event.clientX - box.left, event.clientY - box.top);
        else pan(-event.deltaX, -event.deltaY);
      }}
    >
      <svg width={width} height={height} aria-label="Call graph">
        <marker
          id="arrow"
          viewBox="0 0 10 10"
          refX="9"
          refY="5"
          markerWidth="9"
          markerHeight="9"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0 10 5 0 10z" />
        </marker>
        <g transform={`translate(${view.x} ${view.y}) scale(${view.scale})`}>
          {plan.calls.map(({ edge, label, points, x, y }, i) => (
            <g key={i} class={`call ${isChosen(edge.Caller) || isChosen(edge.Callee) ? "marked" : ""}`}>
              <title>{`${label}${edge.Inlined ? ", inlined" : ""}${edge.Indirect ? ", through functions that are left out" : ""}`}</title>
              <path
                d={curve(points)}
                stroke-width={1 + Math.min(Math.abs(edge.Share), 1) * 4}
                stroke-dasharray={edge.Indirect ? "5 4" : undefined}
                marker-end="url(#arrow)"
              />
              <text x={x} y={y + 4}>
                {label}
              </text>
            </g>
          ))}
          {plan.boxes.map(({ node, label, figures, size, x, y, width: w, height: h }, i) => {
            const colour = colourOf(graph, own, node.function, node.cum);
            const choose = () => amend({ fn: isChosen(i) ? "" : node.function });
            return (
              // biome-ignore lint/a11y/useSemanticElements: SVG has no button.
              <g
                key={node.function}
                class={`box ${isChosen(i) ? "marked" : ""}`}
                transform={`translate(${x} ${y})`}
                role="button"
                tabindex={0}
                onClick={() => dragged.current < 5 && choose()}
                onKeyDown={(event) => event.key === "Enter" && choose()}
              >
                <title>{node.function}</title>
                <rect
                  x={-w / 2}
                  y={-h / 2}
                  width={w}
                  height={h}
                  rx="6"
                  fill={`var(--${place.q && matches(node.function) ? "found" : colour})`}
                />
                <text y={-h / 2 + 5 + size} font-size={size} font-weight="600">
                  {label}
                </text>
                <text y={h / 2 - 8} font-size="11.5">
                  {figures}
                </text>
              </g>
            );
          })}
        </g>
      </svg>
      <div class="corner">
        <Choice
          label="Zoom"
          options={{ out: "−", in: "+", fit: "Fit" }}
          onPick={(how) => (how === "fit" ? setView(fitted(0)) : zoom(how === "in" ? 1.25 : 0.8))}
        />
      </div>
    </div>
  );
}

export function CallGraph(props: ViewProps) {
  const { session, place } = props;
  const question = { ...chosen(session, place), nodes: place.nodes ?? "25" };
  const reply = useAnswer("graph", question);
  return (
    <>
      <Toolbar {...props}>
        <Choice
          label="Most functions"
          options={{ 12: "12", 25: "25", 50: "50", 100: "100 functions" }}
          value={question.nodes}
          onPick={(nodes) => go({ nodes })}
        />
        <Search place={place} of="functions" />
      </Toolbar>
      <Doubts profile={reply.data} />
      <div class="fill">
        <Await reply={reply}>
          {(graph) => (graph.Nodes.length > 0 ? <Drawing graph={graph} place={place} /> : <NoSamples profile={graph} />)}
        </Await>
      </div>
      <Footer {...props}>
        {!!reply.data?.Omitted && <span class="faint">{reply.data.Omitted} cheaper functions pruned</span>}
      </Footer>
    </>
  );
}
