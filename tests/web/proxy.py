"""nginx in front of a server, under a path prefix."""

from tests.stores import Daemon, free_port, program

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    server {{
        listen 127.0.0.1:{port};
        location /labels/ {{
            proxy_pass {behind}/;
            proxy_set_header Host $http_host;
            proxy_read_timeout 300s;
            client_max_body_size 0;
        }}
    }}
}}
"""


class Nginx(Daemon):
    def __init__(self, folder, behind):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/labels"
        (folder / "nginx.conf").write_text(_CONFIG.format(port=port, behind=behind))
        super().__init__(
            [program("nginx", "/usr/sbin"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port
        )
