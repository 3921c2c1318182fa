// Draws /state and /explain. Names come from users, so they only ever become text nodes.
'use strict';

const REFRESH_MS = 2000;
const TIMEOUT_MS = 10000;
const ROLES_AT_A_TIME = 100;
const ASKS_READ = 500;
const ASKS_EXPLAINED = 10;

const view = {state: null, folded: new Set(), roleRows: ROLES_AT_A_TIME};

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}
const cell = (...children) => element('td', '', ...children);
const numberCell = (text) => element('td', 'number', text);
const row = (...cells) => element('tr', '', ...cells);

function fillTable(id, rows, whenEmpty) {
  const nothing = element('td', 'faint', whenEmpty);
  nothing.colSpan = 5;
  byId(id).replaceChildren(...(rows.length ? rows : [row(nothing)]));
}

const numbers = new Intl.NumberFormat('en', {maximumFractionDigits: 3});
const roughly = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const number = (value) => numbers.format(value);
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
const milliseconds = (seconds) => `${roughly.format(1000 * seconds)} ms`;
const counted = (count, noun) => `${number(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;
const amounts = (list) => new Map(list.map((q) => [q.name, q.thousandths / 1000]));
const quantities = (list) => [...amounts(list)].map(([k, v]) => `${k} ${number(v)}`).join(' · ');

// `marks` has the amounts that are drawn: used, and perhaps guarantee and limit.
function bar(marks, scale) {
  const node = element('div', 'bar');
  for (const [kind, amount] of Object.entries(marks)) {
    if (amount === undefined) continue;
    const mark = node.appendChild(element('i', kind));
    mark.style[kind === 'used' ? 'width' : 'left'] = percent(Math.min(1, amount / (scale || 1)));
  }
  return node;
}

function drawCluster({cluster}) {
  byId('counts').textContent = ['agent', 'framework', 'task', 'offer', 'ask']
      .map((noun) => counted(cluster[`${noun}s`], noun)).join(' · ');
  const held = amounts(cluster.held);
  fillTable('utilisation', [...amounts(cluster.total)].map(([name, total]) => {
    const used = held.get(name) ?? 0;
    return row(cell(name), element('td', 'wide', bar({used}, total)),
               numberCell(percent(used / total)), numberCell(`${number(used)} of ${number(total)}`));
  }), 'No agent has joined.');
}

function drawRuns({history, run_latency: latency}) {
  byId('runs').textContent = `${number(latency.count)} so far · latency p50 ` +
      `${milliseconds(latency.p50)}, p99 ${milliseconds(latency.p99)}`;
  const span = Math.max(10, ...history.map((second) => second.seconds_ago));
  const top = Math.max(1e-5, ...history.flatMap((second) => [second.run_latency, second.run_time]));
  for (const [id, field] of [['latency-line', 'run_latency'], ['time-line', 'run_time']]) {
    const points = history.map(
        (second) => `${300 * (1 - second.seconds_ago / span)},${98 - 96 * second[field] / top}`);
    byId(id).setAttribute('d', points.length ? `M${points.join('L')}h0` : '');
  }
  byId('chart-top').textContent = milliseconds(top);
  byId('chart-start').textContent = `${span} s ago`;
}

// All roles' bars of one resource have the cluster's total as their scale, so that they compare.
function usage(role, total) {
  const [used, guarantees, limits] = [role.consumed, role.guarantees, role.limits].map(amounts);
  const names = [...new Set([...used.keys(), ...guarantees.keys(), ...limits.keys()])].sort();
  return names.map((name) => {
    const marks = {used: used.get(name) ?? 0, guarantee: guarantees.get(name), limit: limits.get(name)};
    const quota = ['guarantee', 'limit'].filter((kind) => marks[kind] !== undefined)
        .map((kind) => ` · ${kind} ${number(marks[kind])}`).join('');
    const scale = total.get(name) ?? Math.max(marks.guarantee ?? 0, marks.limit ?? 0);
    return element('div', 'usage', element('span', '', name), bar(marks, scale),
                   element('span', '', number(marks.used), element('span', 'faint', quota)));
  });
}

function foldButton(name) {
  const folded = view.folded.has(name);
  const button = element('button', 'fold', folded ? '▸' : '▾');
  button.dataset.role = name;
  button.setAttribute('aria-expanded', !folded);
  button.setAttribute('aria-label', `Subroles of ${name}`);
  button.onclick = () => {
    if (!view.folded.delete(name)) view.folded.add(name);
    drawRoles(view.state);
  };
  return button;
}

const parentOf = (name) => name.slice(0, Math.max(0, name.lastIndexOf('/')));
const isFoldedAway = (name) =>
    name !== '' && (view.folded.has(parentOf(name)) || isFoldedAway(parentOf(name)));

// By bytes, a-b would come between a and a/b.
function inTreeOrder(roles) {
  return roles.map((role) => [role.role.replaceAll('/', '\0'), role])
      .sort(([a], [b]) => (a < b ? -1 : 1)).map(([, role]) => role);
}

function drawRoles({roles, cluster}) {
  const filter = byId('filter').value.trim().toLowerCase();
  const parents = new Set(roles.map(({role}) => parentOf(role)));
  const total = amounts(cluster.total);
  const shown = roles.filter(
      ({role}) => (filter ? role.toLowerCase().includes(filter) : !isFoldedAway(role)));
  const focused = document.activeElement?.dataset.role;
  fillTable('roles', shown.slice(0, view.roleRows).map((role) => {
    const path = role.role.split('/');
    const fold = parents.has(role.role) ? foldButton(role.role) : element('span', 'fold');
    const name = filter ? cell(role.role) : cell(fold, path.at(-1));
    name.title = role.role;
    if (!filter) name.style.paddingLeft = `${18 * (path.length - 1)}px`;
    if (role.lend) name.append(element('small', '', ' lends'));
    return row(name, numberCell(number(role.weight)), numberCell(percent(role.share)),
               cell(...usage(role, total)), cell(quantities(role.pending)));
  }), filter ? 'No role matches.' : 'No roles yet.');
  [...document.querySelectorAll('button.fold')].find((b) => b.dataset.role === focused)?.focus();
  byId('more').hidden = shown.length <= view.roleRows;
  byId('more').textContent = `Show more (${number(view.roleRows)} of ${number(shown.length)})`;
}

function drawAsks({cluster}, groups) {
  const covered = groups.reduce((sum, group) => sum + group.count, 0);
  byId('asks-note').textContent =
      covered < cluster.asks ? `the first ${number(covered)} of ${number(cluster.asks)}` : '';
  fillTable('asks', groups.map(({task, size, count, reasons}) => row(
      cell(task.framework),
      cell(task.task, element('span', 'faint', count > 1 ? ` and ${count - 1} alike` : '')),
      cell(task.role), cell(quantities(size)),
      cell(...reasons.map((reason) => element('p', '', reason.sentence))))), 'Nothing waits.');
}

// Paths are made relative, so that the page works below a proxy's prefix.
async function getJson(path) {
  const response = await fetch(`.${path}`, {signal: AbortSignal.timeout(TIMEOUT_MS)});
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function loadState() {
  const state = await getJson('/state?list=roles&limit=5000');
  for (let page = state; page.next.roles;) {
    page = await getJson(page.next.roles);
    state.roles = state.roles.concat(page.roles);
  }
  state.roles = inTreeOrder(state.roles);
  return state;
}

// An explanation costs the allocator time, so asks that are alike share one.
async function loadAskGroups() {
  const groups = new Map();
  for (const ask of (await getJson(`/state?list=asks&limit=${ASKS_READ}`)).asks) {
    const key = JSON.stringify([ask.task.framework, ask.task.role, ask.task.gang, ask.size]);
    if (!groups.has(key)) groups.set(key, {...ask, count: 0});
    groups.get(key).count += 1;
  }
  const first = [...groups.values()].slice(0, ASKS_EXPLAINED);
  for (const group of first) {
    const query = new URLSearchParams({framework: group.task.framework, task: group.task.task});
    // The ask may have gone meanwhile.
    group.reasons = await getJson(`/explain?${query}`).then((answer) => answer.reasons, () => []);
  }
  return first;
}

async function refresh() {
  try {
    if (document.hidden && view.state) return;
    const state = view.state = await loadState();
    for (const draw of [drawCluster, drawRuns, drawRoles]) draw(state);
    drawAsks(state, await loadAskGroups());
    byId('freshness').textContent = `Updated ${new Date().toLocaleTimeString()}`;
    document.body.classList.remove('stale');
  } catch (error) {
    byId('freshness').textContent = `The master does not answer: ${error.message}`;
    document.body.classList.add('stale');
  } finally {
    setTimeout(refresh, REFRESH_MS);
  }
}

function showRoleRows(count) {
  view.roleRows = count;
  if (view.state) drawRoles(view.state);
}
byId('filter').oninput = () => showRoleRows(ROLES_AT_A_TIME);
byId('more').onclick = () => showRoleRows(2 * view.roleRows);
refresh();
