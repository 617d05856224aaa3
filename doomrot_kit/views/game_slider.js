// The game slider. Every game is already here, so a move needs no kernel.

function filled(tag, attributes, html) {
  return Object.assign(make(tag, attributes), { innerHTML: html });
}

function panel(heading, aside, ...children) {
  return make("section", { class: "panel" }, make("header", {}, make("b", {}, heading), aside), ...children);
}

function windowOnArrival(data, game, budget) {
  const [words, tone] = game.objective;
  const used = make("span", { class: "cool", style: `width: ${(100 * game.tokens) / budget}%` });
  const gauge = make("p", { class: "gauge" }, make("span", { class: "bar" }, used), `${game.tokens} of ${budget} tokens`);
  const lines = filled("ul", {}, game.lines.map((line) => data.parts[line]).join(""));
  const scroller = make("div", { class: "lines", tabindex: 0 }, lines);
  return panel("The window on arrival", make("b", { class: tone }, words), gauge, scroller);
}

function whatItDid(data, game) {
  const plan = filled("div", {}, data.parts[game.plan]);
  drawTrail(plan, game.path.flatMap((move) => data.parts[move]));
  return panel("Then it chose", "", make("p", { class: "moves" }, game.moves.join(", ")), plan);
}

function winRates(data, policy, at) {
  const { budgets } = data, chart = filled("div", {}, data.charts[policy]);
  const x = `${(100 * (budgets[at] - budgets[0])) / (budgets.at(-1) - budgets[0])}%`;
  for (const end of ["x1", "x2"]) chart.querySelector(".now").setAttribute(end, x);
  chart.querySelectorAll(".rate").forEach((rate, task) => rate.append(`: ${data.rates[policy][task][at]}`));
  return chart;
}

/** The places where the result differs from that of the recorded budget before. */
function flips(games) {
  const known = games.flatMap((game, at) => (game ? [at] : []));
  return known.slice(1).flatMap((at, i) => (games[at].won === games[known[i]].won ? [] : [[known[i], at]]));
}

function flipWords(budgets, games, place) {
  const away = (pair) => Math.min(...pair.map((at) => Math.abs(at - place)));
  const [nearest] = flips(games).sort((a, b) => away(a) - away(b));
  if (!nearest) return "No recorded budget changes this result.";
  const [below, above] = nearest.map((at) => `${games[at].won ? "won" : "lost"} at ${budgets[at]}`);
  const single = budgets[nearest[1]] - budgets[nearest[0]] === 1;
  return `${single ? "One token decides it" : "The nearest change"}: ${below}, ${above}.`;
}

function render({ model, el }) {
  const data = model.get("data"), { budgets } = data;
  const set = (name, value) => { model.set(name, value); model.save_changes(); };
  const place = () => budgets.indexOf(model.get("budget"));
  const games = () =>
    data.played[model.get("policy")][model.get("task")][model.get("seed")].map((n) => data.parts[n]);

  const menus = { task: data.tasks, policy: data.policies, seed: data.seeds };
  const selects = Object.entries(menus).map(([name, values]) => {
    const select = make("select", { name }, ...values.map((value) => make("option", {}, value)));
    select.onchange = () => set(name, values[select.selectedIndex]);
    return select;
  });
  const slider = make("input", { type: "range", min: 0, max: budgets.length - 1, "aria-label": "budget" });
  slider.oninput = () => set("budget", budgets[slider.valueAsNumber]);
  const jump = make("button", {}, "Go to the next change");
  jump.onclick = () => {
    const stops = flips(games()).flat();
    set("budget", budgets[stops.find((at) => at > place()) ?? stops[0]]);
    slider.focus(); // so that the arrow keys step on from there
  };
  const readout = make("output"), strip = make("div", { class: "strip", "aria-hidden": true });
  const verdict = make("p", { class: "verdict", "aria-live": "polite" }), stage = make("div", { class: "game" });
  frame(
    el,
    make("nav", {}, ...selects.map((s) => make("label", {}, `${s.name} `, s)), jump, make("span", { class: "plain" }, data.model)),
    make("div", { class: "budget" }, readout, make("div", {}, slider, strip)),
    verdict,
    stage,
  );

  function draw() {
    const at = place(), all = games(), game = all[at];
    for (const select of selects) select.selectedIndex = menus[select.name].indexOf(model.get(select.name));
    slider.value = at;
    slider.setAttribute("aria-valuetext", (readout.value = `${budgets[at]} tokens`));
    jump.disabled = !flips(all).length;
    strip.replaceChildren(...all.map((g) => make("i", g ? { class: g.won ? "won" : "lost" } : {})));
    const rates = winRates(data, model.get("policy"), at);
    if (!game) {
      verdict.replaceChildren("This game is not recorded.");
      stage.replaceChildren(rates);
      return;
    }
    const [words, tone] = game.ending;
    verdict.replaceChildren(make("b", { class: tone }, `${words}.`), " ", flipWords(budgets, all, at));
    const arrival = make("div", { class: "window" }, windowOnArrival(data, game, budgets[at]));
    stage.replaceChildren(arrival, whatItDid(data, game), rates);
  }
  model.on("change", draw);
  draw();
  return () => model.off("change", draw);
}

export default { render };
