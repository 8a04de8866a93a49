// Files in and out, by plain routes: uploads with progress, pasted cells, and downloads.
import { edit, openLink, settledLink } from "./gate.js";
import { keepFetching, root, showProblem } from "./network.js";

export async function download(kind) {
  const body = JSON.stringify({ link: await settledLink() });
  const response = await keepFetching(new URL(`api/export/${kind}`, root), { method: "POST", body });
  const name = decodeURIComponent(response.headers.get("X-File-Name"));
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: name }).click();
}

/** A streamed POST, so that a large file costs the browser and the server no memory. */
function post(route, file, showProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", new URL(`api/${route}?name=${encodeURIComponent(file.name)}`, root));
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => showProgress(loaded / total);
    request.onloadend = () => {
      if (request.status === 503) setTimeout(() => resolve(post(route, file, showProgress)), 1000 + 1000 * Math.random());
      else if (request.status === 200) resolve(request.response);
      else reject(new Error(request.response?.problem ?? "The upload was cut off. Try it again."));
    };
    request.send(file);
  });
}

/** Open a saved study, or one or more tables. Only the workbench takes them. */
async function upload(...files) {
  const bar = document.getElementById("upload-progress");
  if (!bar || !files.length) return;
  document.querySelector("dialog[open]")?.close();
  const [limit, opened] = [bar.dataset.limit, []];
  const [large, study] = [files.find(({ size }) => size / 1e6 > limit), files.find(({ name }) => /\.leastwise$/i.test(name))];
  if (large) return showProblem(`“${large.name}” has ${Math.ceil(large.size / 1e6)} MB, and this server takes files of up to ${limit} MB.`);
  if (study && files.length > 1) return showProblem(`“${study.name}” is a saved study, which is opened on its own.`);
  const showProgress = (share) => (bar.value = (opened.length + share) / files.length);
  Object.assign(bar, { hidden: false, value: 0 });
  try {
    if (study) return openLink((await post("study", study, showProgress)).link);
    for (const file of files.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }))) {
      opened.push({ upload: (await post("upload", file, showProgress)).upload, name: file.name.slice(-200) });
    }
    edit("open", { ...opened[0], others: opened.slice(1) });
  } catch (error) {
    showProblem(error.message);
  } finally {
    bar.hidden = true;
  }
}

export const uploadText = (text) => upload(new File([text], "Pasted cells"));

document.getElementById("file").onchange = ({ target }) => (upload(...target.files), (target.value = ""));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") upload(...event.dataTransfer.files);
  });
}
addEventListener("paste", ({ target, clipboardData }) => {
  const text = clipboardData.getData("text/plain");
  // Only several lines are a table: a stray paste of some other text must not be sent anywhere.
  if (!target.closest?.("input, textarea") && /\d.*\n.*\d/s.test(text)) uploadText(text);
});
