// What a widget's script needs of Jupyter, for a page that has none.
function start(el, state) {
  const listeners = [];
  const model = {
    get: (name) => state[name],
    set: (name, value) => { state[name] = value; },
    save_changes: () => listeners.forEach((listener) => listener()),
    on: (event, listener) => listeners.push(listener),
  };
  render({ model, el });
}
