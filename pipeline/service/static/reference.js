// Starts Swagger UI. The service's security policy allows no script inside a page.

SwaggerUIBundle({
  url: new URL("openapi.json", location).href,
  dom_id: "#reference",
  tryItOutEnabled: true,
  validatorUrl: null,
  // Colouring a long answer freezes the tab.
  syntaxHighlight: false,
  responseInterceptor(response) {
    // Reading CSV as text drops its byte order mark, without which Excel garbles a saved file.
    if (response.headers["content-type"]?.includes("text/csv")) response.text = `\ufeff${response.text}`;
    return response;
  },
});
