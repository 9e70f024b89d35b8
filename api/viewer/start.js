// Addresses are relative, so that a proxy may serve the API under a path.
const root = new URL(".", location.href).href;
const spec = await (await fetch(`${root}openapi.json`)).json();

SwaggerUIBundle({
  spec: { ...spec, servers: [{ url: root.slice(0, -1) }] },
  dom_id: "#viewer",
  deepLinking: true,
  validatorUrl: null,
});
