"""The steering graph. `larynx-nav up` takes the same arguments."""

import dataclasses

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from larynx_nav.errors import LarynxNavError
from larynx_nav.graph import Arguments, describe, refuse_misspelt

FIELDS = dataclasses.fields(Arguments)


def _actions(context: LaunchContext) -> list[Node | LogInfo]:
    given = context.launch_configurations
    try:
        refuse_misspelt(given)
        graph = describe({field.name: given[field.name] for field in FIELDS})
    except LarynxNavError as error:
        raise RuntimeError(str(error)) from None
    actions: list[Node | LogInfo] = [LogInfo(msg=note) for note in graph.notes]
    for process in graph.processes:
        # The installed script names the Python that built the package, which may be a venv's.
        executable, *arguments = process.program or ("larynx-nav", "node", process.name)
        actions.append(
            Node(
                executable=executable,
                arguments=arguments,
                exec_name=process.name,
                namespace=graph.namespace,
                parameters=[process.parameters] if process.parameters else None,
                additional_env=graph.environment,
                output="screen",
                on_exit=Shutdown(reason=f"{process.name} ended") if process.essential else None,
            )
        )
    return actions


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(
            field.name, default_value=str(field.default), description=field.metadata["description"]
        )
        for field in FIELDS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_actions)])
