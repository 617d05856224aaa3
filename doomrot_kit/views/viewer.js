// The replay viewer, in a notebook and in an exported page. It never calls the kernel.

function render({ model, el }) {
  const button = (words) => make("button", { type: "button" }, words);
  const play = button("Play"), back = button("previous turn"), on = button("next turn");
  const time = make("input", { type: "range", min: 0, "aria-label": "time" });
  const controls = make("nav", {}, play, back, on, time), stage = make("div");
  frame(el, controls, stage);
  let reel, now, timer;
  const last = () => reel.frames.length - 1;
  const part = (name) => stage.querySelector(name);

  function show(index) {
    const before = reel.frames[now], next = reel.frames[index];
    if (next.view !== before.view) part(".picture").innerHTML = reel.views[next.view];
    if (next.turn !== before.turn) part(".turn").innerHTML = reel.turns[next.turn];
    part(".banner").textContent = index === last() ? reel.ending : "";
    drawTrail(stage, reel.trail.slice(0, next.at + 1));
    time.value = now = index;
    time.setAttribute("aria-valuetext", `turn ${next.turn + 1}`);
  }

  function pauseAt(index) {
    clearTimeout(timer);
    timer = null;
    play.textContent = "Play";
    show(index);
  }

  function playFrom(index) {
    if (index === last()) return pauseAt(index);
    show(index);
    play.textContent = "Pause";
    timer = setTimeout(playFrom, reel.frames[index].ms, index + 1);
  }

  /** Each moment at which the model was asked, and the end. */
  function stops() {
    const starts = reel.turns.map((_, turn) => reel.frames.findIndex((f) => f.turn === turn));
    return [...starts, last()];
  }

  function load() {
    reel = model.get("reel");
    stage.innerHTML = reel.screen;
    time.max = last();
    pauseAt((now = reel.start));
    controls.hidden = Boolean(reel.by_hand);
    if (reel.by_hand) playFrom(0);
  }

  play.onclick = () => (timer ? pauseAt(now) : playFrom(now === last() ? 0 : now));
  back.onclick = () => pauseAt(stops().findLast((stop) => stop < now) ?? 0);
  on.onclick = () => pauseAt(stops().find((stop) => stop > now) ?? last());
  time.oninput = () => pauseAt(time.valueAsNumber);
  model.on("change:reel", load);
  load();
  return () => clearTimeout(timer);
}

export default { render };
